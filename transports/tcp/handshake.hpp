// How a new connection becomes a lane's, as a state machine without I/O.
//
//     caller                                        callee
//     Hello: who calls whom, terms, a nonce   ->
//                                             <-    terms, a nonce and a public key, signed
//     Proposal and a public key, signed       ->
//                                             <-    how much the callee has received, signed
//
// A signature is an HMAC, under the secret that the two share, of everything said so far. So the secret is never
// sent, no message can be replayed or reflected, and addresses play no part. A side that objects just hangs up.
//
// The connection's keys come from the secret, the first three messages and an X25519 exchange. Either side's nonce
// alone makes them fresh, so a process needs only one key pair. The exchange keeps them from a listener who has learnt
// the secret from a launcher's traffic. A plain connection does without it, and has zeros for public keys. Since the
// terms are signed, nobody who lacks the secret can talk the two out of encryption.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "support/crypto/protection.hpp"
#include "support/process_name.hpp"
#include "transports/tcp/record.hpp"

namespace minimpi::transports::tcp {

/// Numbers a lane's connections. Each side proposes only numbers of its own parity, and takes a proposal only if it
/// is above all that it has made or taken. That settles both simultaneous and stale connections.
using Epoch = std::uint64_t;

constexpr Epoch next_epoch(Epoch last, ProcessName self, ProcessName peer) {
    return last + ((last % 2 == 0) == (self < peer) ? 1 : 2);
}

struct Call {
    ProcessName caller;
    ProcessName callee;
    std::uint32_t lane = 0;

    static auto fields(auto& self) { return std::tie(self.caller, self.callee, self.lane); }
};

struct Proposal {
    Epoch epoch = 0;
    Position received = 0;
    /// The caller's contact, with which the callee can call back.
    Bytes contact;

    static auto fields(auto& self) { return std::tie(self.epoch, self.received, self.contact); }
};

/// What one side can agree to, besides ChaCha20-Poly1305. Each takes both sides.
struct Terms {
    bool plain = false;
    bool aes = false;

    static auto fields(auto& self) { return std::tie(self.plain, self.aes); }
};

/// Made on first use.
const crypto::KeyExchange& key_pair_of_process();

class Handshake {
public:
    using Nonce = std::array<std::byte, 16>;
    using Keyring = std::function<std::optional<Secret>(JobId)>;
    using KeyPair = std::function<const crypto::KeyExchange&()>;

    enum class Step {
        incomplete,
        callee_proven,  ///< The caller goes on with `propose`.
        proposed,       ///< The callee goes on with `accept`.
        accepted,       ///< The caller is done.
    };

    /// `nonce` must be fresh and unpredictable.
    static Handshake as_caller(const Call& call, const Secret& secret, Terms terms, const Nonce& nonce,
                               KeyPair key_pair = key_pair_of_process);
    static Handshake as_callee(ProcessName self, Keyring keyring, Terms terms, const Nonce& nonce,
                               KeyPair key_pair = key_pair_of_process);

    /// What is to be sent now.
    Bytes take_output();

    /// Where the next bytes go. It never reaches beyond the handshake.
    ByteSpan space() { return ByteSpan(input_).subspan(filled_); }

    /// `size` bytes have been put into `space`. Throws ProtocolError, which ends the handshake.
    Step receive(std::size_t size);

    void propose(const Proposal& proposal);
    void accept(Position received);

    const Call& call() const { return call_; }
    /// From `Step::proposed` on.
    const Proposal& proposal() const { return proposal_; }
    /// From `Step::accepted` on.
    Position received_by_callee() const { return received_by_callee_; }
    /// From `Step::proposed` or `Step::accepted` on. Nothing if the connection is plain.
    const std::optional<crypto::Keys>& keys() const { return keys_; }

private:
    enum class Awaited { hello, challenge, proposal, acceptance, nothing };
    enum class Role { caller, callee };
    using Length = std::uint16_t;

    Handshake(Awaited awaited, Terms terms, KeyPair key_pair)
        : awaited_(awaited), terms_(terms), key_pair_(std::move(key_pair)) {}

    Step handle(ByteView message);
    void answer_hello(ByteView message);
    bool plain() const { return terms_.plain && their_terms_.plain; }
    crypto::KeyExchange::PublicKey own_key() const;
    void agree_on_keys(Role role);
    void send(ByteView message);
    void send_signed(Bytes message);
    ByteView verified(ByteView message);
    void record(ByteView message);

    Awaited awaited_;
    Terms terms_;
    KeyPair key_pair_;
    Terms their_terms_;
    crypto::KeyExchange::PublicKey their_key_{};
    Call call_;
    Keyring keyring_;
    Secret secret_{};
    Nonce nonce_{};
    Proposal proposal_;
    Position received_by_callee_ = 0;
    std::optional<crypto::Keys> keys_;

    Bytes transcript_;
    Bytes output_;
    /// A length, and once that is known, room for the message.
    Bytes input_ = Bytes(sizeof(Length));
    std::size_t filled_ = 0;
};

}  // namespace minimpi::transports::tcp
