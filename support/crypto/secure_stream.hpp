// A private byte stream between two equals, as a state machine without I/O, for the few messages with which processes
// meet. The connections of the TCP transport, which resume, have a handshake of their own.
//
// Each side first sends a fresh X25519 key. The keys of the records come from that exchange and from a secret that both
// were given. So no eavesdropper can read them, even one who knows the secret, and only one who knows it can take part.
#pragma once

#include "support/crypto/protection.hpp"

namespace minimpi::crypto {

class SecureStream {
public:
    explicit SecureStream(const Secret& secret);

    /// What is written before the other side's key has come waits for that.
    void write(ByteView plain);

    /// What is to be sent now. Both `write` and `receive` add to it.
    Bytes take_output();

    /// Where the next bytes go; never empty. It never reaches beyond what the other side has to send.
    ByteSpan space();

    /// `size` bytes have been put into `space`. Returns what has proved authentic with them, which may be nothing and
    /// is valid until the next `space`. Throws Damaged, which ends the stream.
    ByteView receive(std::size_t size);

private:
    void agree_on_keys();

    Secret secret_;
    KeyExchange exchange_;
    KeyExchange::PublicKey their_key_{};
    std::size_t key_filled_ = 0;
    /// From when their key has come.
    std::optional<Sealer> sealer_;
    std::optional<Opener> opener_;
    Bytes waiting_;
    Bytes output_;
};

}  // namespace minimpi::crypto
