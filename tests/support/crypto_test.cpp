#include <algorithm>
#include <set>

#include "support/crypto/protection.hpp"
#include "support/text.hpp"
#include "tests/harness/catch.hpp"

namespace minimpi::crypto {
namespace {

std::vector<Cipher> ciphers_here() {
    if (has_fast_aes()) return {Cipher::chacha20_poly1305, Cipher::aes256_gcm};
    return {Cipher::chacha20_poly1305};
}

Bytes counting(std::size_t size) {
    Bytes bytes(size);
    for (std::size_t at = 0; at < size; ++at) bytes[at] = std::byte(at % 251);
    return bytes;
}

std::string in_hex(ByteView bytes) {
    std::string digits;
    for (const std::byte byte : bytes) digits += text("{:02x}", static_cast<int>(byte));
    return digits;
}

Bytes seal_record(Sealer& sealer, Bytes plain) {
    const iovec vector{plain.data(), plain.size()};
    sealer.seal({&vector, 1});
    Bytes record(sealer.unsent().begin(), sealer.unsent().end());
    sealer.mark_sent(record.size());
    return record;
}

Bytes open_records(Opener& opener, ByteView stream, std::size_t step = MiB) {
    Bytes plain;
    while (!stream.empty()) {
        const ByteSpan space = opener.space();
        const std::size_t size = std::min({step, space.size(), stream.size()});
        std::copy_n(stream.begin(), size, space.begin());
        stream = stream.subspan(size);
        opener.fill(size);
        while (const std::optional<ByteView> record = opener.next())
            plain.insert(plain.end(), record->begin(), record->end());
    }
    return plain;
}

// The values are those of OpenSSL 3.0.
TEST_CASE("The ciphers are the standard ones, so that hosts with other libraries agree") {
    for (const Cipher cipher : ciphers_here()) {
        Bytes sealed(4 + Aead::tag_size);
        Aead(cipher, load<Secret>(counting(32).data())).seal(0x0102, counting(4), sealed.data());
        CHECK(in_hex(sealed) == (cipher == Cipher::aes256_gcm ? "4e01874b2068a8b2908e783661e5463ca2ade0a4"
                                                              : "1db4fa3ee0fd8904942e5181460c7204eb4dd207"));
    }
}

TEST_CASE("Records carry a stream however it is gathered and split") {
    const Keys keys{GENERATE(from_range(ciphers_here()))};
    Bytes plain = counting(200 * KiB);
    Sealer sealer(keys);
    Bytes stream;
    for (std::size_t at = 0, size = 1; at < plain.size(); size = std::min(size * 7, plain.size() - at)) {
        const std::array<iovec, 2> parts{{{&plain[at], size / 3}, {&plain[at + size / 3], size - size / 3}}};
        at += sealer.seal(parts);
        stream.insert(stream.end(), sealer.unsent().begin(), sealer.unsent().end());
        sealer.mark_sent(sealer.unsent().size());
    }
    CHECK((std::search(stream.begin(), stream.end(), plain.begin(), plain.begin() + 16) == stream.end()));
    for (const std::size_t step : {7, 5000, 1 << 20}) {
        Opener opener(keys);
        CHECK((open_records(opener, stream, step) == plain));
        CHECK_FALSE(opener.inside_record());
    }
}

TEST_CASE("Any flipped bit of a record shows without a further byte, as does a record out of turn") {
    const Keys keys{GENERATE(from_range(ciphers_here()))};
    Sealer sealer(keys);
    const Bytes first = seal_record(sealer, counting(20));
    const Bytes second = seal_record(sealer, counting(20));
    for (std::size_t bit = 0; bit < first.size() * 8; ++bit) {
        Bytes flipped = first;
        flipped[bit / 8] ^= std::byte{1} << bit % 8;
        Opener opener(keys);
        REQUIRE_THROWS_AS(open_records(opener, flipped), Damaged);
    }
    Opener skipping(keys);
    CHECK_THROWS_AS(open_records(skipping, second), Damaged);
    Opener repeating(keys);
    open_records(repeating, first);
    CHECK_THROWS_AS(open_records(repeating, first), Damaged);

    // The header of the right record does not help the body of another.
    Bytes spliced = second;
    std::copy_n(first.begin(), sizeof(SealedHeader), spliced.begin());
    Opener opener(keys);
    CHECK_THROWS_AS(open_records(opener, spliced), Damaged);
}

TEST_CASE("A long stream changes its key, at both ends alike") {
    const Keys keys{GENERATE(from_range(ciphers_here()))};
    KeySchedule schedule(keys.cipher, keys.sending);
    std::set<std::string> fingerprints;
    for (std::uint64_t record = 0; record <= 2 * records_per_key; ++record, schedule.advance()) {
        if (record % (records_per_key / 4) != 0) continue;
        Bytes sealed(1 + Aead::tag_size);
        schedule.aead().seal(0, counting(1), sealed.data());
        fingerprints.insert(in_hex(sealed));
        CHECK(schedule.nonce() == record);
    }
    CHECK(fingerprints.size() == 3);

    Sealer sealer(keys);
    Opener opener(keys);
    std::size_t opened = 0;
    for (std::uint64_t record = 0; record <= records_per_key; ++record) {
        opened += open_records(opener, seal_record(sealer, Bytes(1))).size();
    }
    CHECK(opened == records_per_key + 1);
}

Bytes hear(SecureStream& stream, ByteView bytes) {
    Bytes plain;
    for (const std::byte byte : bytes) {
        stream.space()[0] = byte;
        const ByteView part = stream.receive(1);
        plain.insert(plain.end(), part.begin(), part.end());
    }
    return plain;
}

TEST_CASE("A secure stream is readable only at its other end") {
    const Secret secret = random_secret();
    const Bytes message = counting(70 * KiB);
    SecureStream one(secret);
    SecureStream other(secret);
    one.write(message);
    const Bytes others_key = other.take_output();
    hear(one, others_key);
    const Bytes recorded = one.take_output();
    CHECK((hear(other, recorded) == message));
    other.write(counting(3));
    CHECK((hear(one, other.take_output()) == counting(3)));

    SecureStream later(secret);
    CHECK_THROWS_AS(hear(later, recorded), Damaged);
}

TEST_CASE("A secure stream refuses another secret, its own key and a key of no strength") {
    SecureStream one(random_secret());
    SecureStream stranger(random_secret());
    stranger.write(counting(3));
    hear(stranger, one.take_output());
    CHECK_THROWS_AS(hear(one, stranger.take_output()), Damaged);

    SecureStream mirrored({});
    CHECK_THROWS_AS(hear(mirrored, mirrored.take_output()), Damaged);
    SecureStream fooled({});
    CHECK_THROWS_AS(hear(fooled, Bytes(32)), Damaged);
}

}  // namespace
}  // namespace minimpi::crypto
