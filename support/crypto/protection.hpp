// Record protection: a byte stream as encrypted and authenticated records, without I/O.
//
//     size (4 bytes) | check (4) | that many bytes, encrypted | tag (16)
//
// A key serves one direction of one connection. A record's nonce is its number in that direction, which is not sent, so
// a record that is dropped, repeated or moved fails like one that is changed. The check is a keyed hash of number and
// size: without it, a damaged size would have the reader wait for bytes that never come.
#pragma once

#include <sys/uio.h>

#include <stdexcept>

#include "support/crypto/primitives.hpp"

namespace minimpi::crypto {

/// Neither key may ever serve another connection.
struct Keys {
    Cipher cipher{};
    Secret sending{};
    Secret receiving{};
};

/// The bytes are not those that the holder of the key has sent. The stream cannot go on.
struct Damaged : std::runtime_error {
    Damaged() : std::runtime_error("a record was damaged or forged on the way") {}
};

struct SealedHeader {
    std::uint32_t size;
    std::uint32_t check;
};

/// So that a record fits the 64 KiB that the kernel passes through its network stack in one piece.
inline constexpr std::size_t longest_plaintext = 63 * KiB;
inline constexpr std::size_t record_overhead = sizeof(SealedHeader) + Aead::tag_size;

/// Both ends then go on to a key that is derived from the last. That is at most 4 GiB, a hundredth of what TLS 1.3
/// allows AES-GCM (RFC 8446, section 5.5).
inline constexpr std::uint64_t records_per_key = 1 << 16;

/// The keys and nonces of one direction, which both of its ends step through alike.
class KeySchedule {
public:
    KeySchedule(Cipher cipher, const Secret& key);

    SealedHeader header(std::size_t size) const;
    Aead& aead() { return aead_; }
    std::uint64_t nonce() const { return records_; }

    /// To the next record.
    void advance();

private:
    Cipher cipher_;
    Secret header_key_;
    /// The source of the next key.
    Secret chain_;
    Aead aead_;
    std::uint64_t records_ = 0;
};

/// Holds one record at a time.
class Sealer {
public:
    explicit Sealer(const Keys& keys) : schedule_(keys.cipher, keys.sending) {}

    /// Makes a record of the first bytes of `plain`, and returns how many. Only while nothing is `unsent`.
    std::size_t seal(std::span<const iovec> plain);

    ByteSpan unsent() const { return unsent_; }
    void mark_sent(std::size_t size) { unsent_ = unsent_.subspan(size); }

private:
    KeySchedule schedule_;
    Bytes buffer_;
    ByteSpan unsent_;
};

/// Gives out no byte of a record before all of it has proved authentic.
class Opener {
public:
    explicit Opener(const Keys& keys) : schedule_(keys.cipher, keys.receiving) {}

    // `space`, `missing` and `inside_record` need `next` to have returned nothing since the last `fill`.

    /// Where the next bytes go. It holds at least what is `missing`.
    ByteSpan space();
    void fill(std::size_t size) { end_ += size; }

    /// What the next whole record holds, valid until `space`. Throws Damaged, and must then not be called again.
    std::optional<ByteView> next();

    /// How many bytes are sure to belong to the next record; at least 1.
    std::size_t missing() const { return record_size_.value_or(sizeof(SealedHeader)) - (end_ - begin_); }
    bool inside_record() const { return begin_ != end_; }

private:
    KeySchedule schedule_;
    Bytes buffer_;
    std::size_t begin_ = 0;
    std::size_t end_ = 0;
    /// Of the record at `begin_`, once its header has passed.
    std::optional<std::size_t> record_size_;
};

// A private byte stream between two equals, as a state machine without I/O, for the few messages with which processes
// meet. The connections of the TCP transport, which resume, have a handshake of their own.
//
// Each side first sends a fresh X25519 key. The keys of the records come from that exchange and from a secret that both
// were given. So no eavesdropper can read them, even one who knows the secret, and only one who knows it can take part.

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
