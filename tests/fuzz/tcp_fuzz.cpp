// Feeds arbitrary bytes to everything in the TCP transport that reads from the network.
//
// The first byte picks the reader. For a session, the rest is a script: a command byte, a length byte, and that many
// bytes from the peer.
#include <algorithm>
#include <cstdlib>

#include "support/crypto/protection.hpp"
#include "support/wire.hpp"
#include "transports/tcp/connect.hpp"
#include "transports/tcp/handshake.hpp"
#include "transports/tcp/routes.hpp"
#include "transports/tcp/session.hpp"

namespace {

using namespace minimpi;
using namespace minimpi::transports;
using namespace minimpi::transports::tcp;

void insist(bool holds) {
    if (!holds) std::abort();
}

ByteView take(ByteView& input, std::size_t size) {
    const ByteView taken = input.first(std::min(size, input.size()));
    input = input.subspan(taken.size());
    return taken;
}

/// Frees its buffer when it is done, so that AddressSanitizer sees any later use.
struct Buffer final : BulkTransfer {
    void on_transferred() override {
        insist(!bytes.empty());
        bytes = Bytes();
    }
    Bytes bytes = Bytes(100);
};

void send_all(Session& session, LaneId lane) {
    std::array<iovec, 2> storage{};
    while (session.has_output(lane)) {
        std::string wire;
        for (const iovec& part : session.output(lane, storage)) {
            wire.append(static_cast<const char*>(part.iov_base), part.iov_len);
        }
        insist(!wire.empty());
        session.mark_sent(lane, wire.size());
    }
}

void receive_all(Session& session, LaneId lane, ByteView bytes) {
    const auto echo = [&](ByteView frame) {
        insist(!frame.empty() && frame.size() <= longest_frame);
        if (std::byte* room = session.reserve(frame.size())) {
            std::copy(frame.begin(), frame.end(), room);
            session.commit();
        }
    };
    while (!bytes.empty()) {
        std::array<iovec, 2> storage{};
        std::size_t size = 0;
        for (const iovec& space : session.input(lane, storage)) {
            const ByteView part = take(bytes, space.iov_len);
            std::copy(part.begin(), part.end(), static_cast<std::byte*>(space.iov_base));
            size += part.size();
        }
        insist(size != 0);
        session.receive(lane, size, echo);
    }
}

/// Spells out a record from five bytes, since chance alone seldom makes 40 that get past the first check.
Bytes record_from(ByteView seed, Position sent) {
    std::array<std::int8_t, 5> field{};
    std::copy_n(seed.begin(), std::min(seed.size(), field.size()), reinterpret_cast<std::byte*>(field.data()));
    const auto wide = [&](std::size_t index) { return static_cast<std::uint64_t>(std::int64_t{field[index]}); };
    Bytes record(sizeof(RecordHeader) + sizeof(Extent));
    const RecordHeader header{static_cast<RecordKind>(wide(0) % 9), sizeof(Extent), sent - wide(1)};
    store(store(record.data(), header), Extent{wide(2) % 4, wide(3), wide(4)});
    return record;
}

void fuzz_session(ByteView script) {
    std::array<Buffer, 4> buffers;
    Session session(2, {128 * KiB, 32});
    for (const OfferId id : {1, 2}) {
        session.offer(buffers[id - 1].bytes, buffers[id - 1]);
        session.fetch(id, buffers[id + 1].bytes, buffers[id + 1]);
    }
    while (script.size() >= 2) {
        const auto command = load<std::uint8_t>(take(script, 1).data());
        const auto length = load<std::uint8_t>(take(script, 1).data());
        const LaneId lane = command & 1;
        if ((command & 2) != 0) send_all(session, lane);
        if ((command & 4) != 0) session.settle();
        if ((command & 8) != 0) {
            session.resume(lane, length);
        } else if ((command & 32) != 0) {
            receive_all(session, lane, record_from(take(script, 5), session.outbox(lane).sent()));
        } else {
            // A long frame is the same few bytes many times over.
            const ByteView bytes = take(script, length);
            for (int times = (command & 16) != 0 ? 100 : 1; times > 0; --times) receive_all(session, lane, bytes);
        }
    }
}

/// The input does not know the secret, so it must never get anywhere.
void fuzz_handshake(Handshake handshake, ByteView input) {
    while (!input.empty()) {
        const ByteSpan space = handshake.space();
        insist(!space.empty() && space.size() <= 2 * KiB);
        const ByteView part = take(input, space.size());
        std::copy(part.begin(), part.end(), space.begin());
        insist(handshake.receive(part.size()) == Handshake::Step::incomplete);
    }
}

/// A callee that has had a well-formed hello.
Handshake greeted(Handshake callee) {
    for (const std::byte byte : Handshake::as_caller({{0, 1}, {}, 0}, {}, {}, {}).take_output()) {
        callee.space()[0] = byte;
        callee.receive(1);
    }
    return callee;
}

/// The script seals records and damages their stream, three bytes to a step. Whatever it does, what is opened is what
/// was sealed, in order, up to the first damage; and if the stream is intact, all of it.
void fuzz_records(crypto::Cipher cipher, ByteView script) {
    const crypto::Keys keys{cipher};
    crypto::Sealer sealer(keys);
    Bytes plain;
    Bytes intact;
    Bytes stream;
    for (int steps = 0; script.size() >= 3 && steps < 16; ++steps) {
        const auto command = load<std::uint8_t>(take(script, 1).data());
        const std::size_t number = load<std::uint16_t>(take(script, 2).data());
        const auto place = stream.begin() + static_cast<std::ptrdiff_t>(number % (stream.size() + 1));
        const auto reach = std::min<std::ptrdiff_t>(command / 8, stream.end() - place);
        if (command % 8 < 5) {
            Bytes data(1 + number % (command == 0 ? 3000 : 64), std::byte(steps));
            const iovec vector{data.data(), data.size()};
            plain.insert(plain.end(), sealer.seal({&vector, 1}), data[0]);
            for (Bytes* bytes : {&intact, &stream})
                bytes->insert(bytes->end(), sealer.unsent().begin(), sealer.unsent().end());
            sealer.mark_sent(sealer.unsent().size());
        } else if (command % 8 == 5) {
            stream.erase(place, place + reach);
        } else if (command % 8 == 6) {
            const Bytes repeated(place, place + reach);
            stream.insert(place, repeated.begin(), repeated.end());
        } else if (place != stream.end()) {
            *place ^= std::byte{1} << command / 32;
        }
    }

    const std::size_t undamaged =
        std::mismatch(intact.begin(), intact.end(), stream.begin(), stream.end()).first - intact.begin();
    crypto::Opener opener(keys);
    ByteView expected = plain;
    std::size_t opened = 0;
    try {
        for (ByteView rest = stream; !rest.empty();) {
            const ByteSpan space = opener.space();
            insist(space.size() >= opener.missing() && opener.missing() != 0);
            const ByteView part = take(rest, std::min(space.size(), 1 + script.size() * 100));
            std::copy(part.begin(), part.end(), space.begin());
            opener.fill(part.size());
            while (const std::optional<ByteView> record = opener.next()) {
                opened += record->size() + crypto::record_overhead;
                insist(opened <= undamaged && std::ranges::equal(*record, take(expected, record->size())));
            }
        }
    } catch (const crypto::Damaged&) {
        insist(stream != intact);
    }
    insist(stream != intact || expected.empty());
}

/// The input does not know the secret, so nothing of it must come out.
void fuzz_secure_stream(ByteView input) {
    crypto::SecureStream stream(Secret{std::byte{1}});
    while (!input.empty()) {
        const ByteSpan space = stream.space();
        const ByteView part = take(input, space.size());
        std::copy(part.begin(), part.end(), space.begin());
        insist(!space.empty() && stream.receive(part.size()).empty());
    }
}

void fuzz_contact(ByteView input) {
    const Contact own{1, {{{*Subnet::parse("10.0.0.1/8")}, 1000}, {{*Subnet::parse("::1/0")}, 10}}};
    const auto peer = wire::decode<Contact>(input);
    const std::vector<Route> there = plan_routes(own, peer, true);
    insist(!there.empty() && there.size() == plan_routes(peer, own, false).size());
    for (const Route& route : there) insist(!route.preferred.empty() || !route.others.empty());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (size == 0) return 0;
    const ByteView input = std::as_bytes(std::span(data + 1, size - 1));
    const Secret secret{std::byte{1}};
    const auto keyring = [&](JobId) { return secret; };
    try {
        switch (data[0] % 11) {
            case 0: fuzz_handshake(Handshake::as_callee({}, keyring, {}, {}), input); break;
            case 1: fuzz_handshake(Handshake::as_caller({}, secret, {}, {}), input); break;
            case 2: fuzz_contact(input); break;
            case 3: wire::decode<Note>(input); break;
            case 4: fuzz_handshake(greeted(Handshake::as_callee({}, keyring, {}, {})), input); break;
            case 5: fuzz_records(crypto::Cipher::chacha20_poly1305, input); break;
            case 6: fuzz_records(crypto::has_fast_aes() ? crypto::Cipher::aes256_gcm : crypto::Cipher{}, input); break;
            case 7: fuzz_secure_stream(input); break;
            default: fuzz_session(input);
        }
    } catch (const ProtocolError&) {
        // A refusal is the right answer to most inputs.
    } catch (const crypto::Damaged&) {
    } catch (const wire::Malformed&) {
    }
    return 0;
}
