// The four messages of handshake.hpp. Each is taken only in its turn, and any fault ends the handshake for good.
#include "transports/tcp/handshake.hpp"

#include <utility>

#include "support/wire.hpp"

namespace minimpi::transports::tcp {
namespace {

/// "MiniMPI" and the version of the protocol.
constexpr std::uint64_t protocol_mark = 0x03'49'50'4d'69'6e'69'4d;
constexpr std::size_t longest_handshake_message = 2 * KiB;
constexpr const char* not_a_rank = "the other end is not a rank of this job";

using PublicKey = crypto::KeyExchange::PublicKey;

struct Hello {
    std::uint64_t mark = 0;
    Call call;
    Terms terms;
    Handshake::Nonce nonce{};

    static auto fields(auto& self) { return std::tie(self.mark, self.call, self.terms, self.nonce); }
};

struct Challenge {
    Terms terms;
    Handshake::Nonce nonce{};
    PublicKey key{};

    static auto fields(auto& self) { return std::tie(self.terms, self.nonce, self.key); }
};

struct Response {
    Proposal proposal;
    PublicKey key{};

    static auto fields(auto& self) { return std::tie(self.proposal, self.key); }
};

using crypto::Signature;

void append_to(Bytes& bytes, ByteView more) { std::copy(more.begin(), more.end(), std::back_inserter(bytes)); }

}  // namespace

const crypto::KeyExchange& key_pair_of_process() {
    static const crypto::KeyExchange pair;
    return pair;
}

Handshake Handshake::as_caller(const Call& call, const Secret& secret, Terms terms, const Nonce& nonce,
                               KeyPair key_pair) {
    Handshake handshake(Awaited::challenge, terms, std::move(key_pair));
    handshake.call_ = call;
    handshake.secret_ = secret;
    const Bytes hello = wire::encode(Hello{protocol_mark, call, terms, nonce});
    handshake.record(hello);
    handshake.send(hello);
    return handshake;
}

Handshake Handshake::as_callee(ProcessName self, Keyring keyring, Terms terms, const Nonce& nonce, KeyPair key_pair) {
    Handshake handshake(Awaited::hello, terms, std::move(key_pair));
    handshake.call_.callee = self;
    handshake.keyring_ = std::move(keyring);
    handshake.nonce_ = nonce;
    return handshake;
}

Bytes Handshake::take_output() { return std::exchange(output_, {}); }

Handshake::Step Handshake::receive(std::size_t size) {
    filled_ += size;
    if (filled_ < input_.size()) return Step::incomplete;
    if (filled_ == sizeof(Length)) {
        const auto length = load<Length>(input_.data());
        if (length == 0 || length > longest_handshake_message) throw ProtocolError(not_a_rank);
        input_.resize(sizeof(Length) + length);
        return Step::incomplete;
    }
    const Bytes message = std::exchange(input_, Bytes(sizeof(Length)));
    filled_ = 0;
    try {
        return handle(ByteView(message).subspan(sizeof(Length)));
    } catch (const wire::Malformed&) {
        throw ProtocolError(not_a_rank);
    }
}

Handshake::Step Handshake::handle(ByteView message) {
    switch (std::exchange(awaited_, Awaited::nothing)) {
        case Awaited::hello: answer_hello(message); return Step::incomplete;
        case Awaited::challenge: {
            const auto challenge = wire::decode<Challenge>(verified(message));
            their_terms_ = challenge.terms;
            their_key_ = challenge.key;
            return Step::callee_proven;
        }
        case Awaited::proposal: {
            auto response = wire::decode<Response>(verified(message));
            proposal_ = std::move(response.proposal);
            their_key_ = response.key;
            agree_on_keys(Role::callee);
            return Step::proposed;
        }
        case Awaited::acceptance:
            // Not in `propose`, which cannot fail, and before the transcript grows.
            agree_on_keys(Role::caller);
            received_by_callee_ = wire::decode<Position>(verified(message));
            return Step::accepted;
        case Awaited::nothing: break;
    }
    throw ProtocolError(not_a_rank);
}

void Handshake::answer_hello(ByteView message) {
    const auto hello = wire::decode<Hello>(message);
    if (hello.mark != protocol_mark || hello.call.callee != call_.callee || hello.call.caller == call_.callee) {
        throw ProtocolError(not_a_rank);
    }
    const std::optional<Secret> secret = keyring_(hello.call.caller.job);
    if (!secret) throw ProtocolError(not_a_rank);
    call_ = hello.call;
    secret_ = *secret;
    their_terms_ = hello.terms;
    record(message);
    send_signed(wire::encode(Challenge{terms_, nonce_, own_key()}));
    awaited_ = Awaited::proposal;
}

PublicKey Handshake::own_key() const { return plain() ? PublicKey{} : key_pair_().public_key(); }

void Handshake::agree_on_keys(Role role) {
    if (plain()) return;
    const std::optional<Secret> shared = key_pair_().agree(their_key_);
    if (!shared) throw ProtocolError(not_a_rank);
    const Secret both = crypto::sign(secret_, *shared);
    const auto key_of = [&](std::string_view side) {
        return crypto::sign(crypto::derive_secret(both, side), transcript_);
    };
    keys_ = {terms_.aes && their_terms_.aes ? crypto::Cipher::aes256_gcm : crypto::Cipher::chacha20_poly1305,
             key_of("caller's keys"), key_of("callee's keys")};
    if (role == Role::callee) std::swap(keys_->sending, keys_->receiving);
}

void Handshake::propose(const Proposal& proposal) {
    send_signed(wire::encode(Response{proposal, own_key()}));
    awaited_ = Awaited::acceptance;
}

void Handshake::accept(Position received) { send_signed(wire::encode(received)); }

void Handshake::send(ByteView message) {
    append_to(output_, bytes_of(static_cast<Length>(message.size())));
    append_to(output_, message);
}

void Handshake::send_signed(Bytes message) {
    record(message);
    append_to(message, crypto::sign(secret_, transcript_));
    send(message);
}

ByteView Handshake::verified(ByteView message) {
    if (message.size() < sizeof(Signature)) throw ProtocolError(not_a_rank);
    const ByteView body = message.first(message.size() - sizeof(Signature));
    record(body);
    if (!crypto::verify(secret_, transcript_, load<Signature>(&message[body.size()]))) throw ProtocolError(not_a_rank);
    return body;
}

/// With lengths in it, no transcript can pass for one of more or fewer messages.
void Handshake::record(ByteView message) {
    append_to(transcript_, bytes_of(static_cast<Length>(message.size())));
    append_to(transcript_, message);
}

}  // namespace minimpi::transports::tcp
