// The cryptographic functions that MiniMPI uses. Only primitives.cpp sees the libraries that supply them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "support/bytes.hpp"
#include "support/process_name.hpp"

struct gcry_cipher_handle;

namespace minimpi::crypto {

/// Throws std::system_error.
Secret random_secret();

/// HMAC-SHA-256.
using Signature = std::array<std::byte, 32>;
Signature sign(const Secret& secret, ByteView message);
/// Takes the same time wherever the signature is wrong.
bool verify(const Secret& secret, ByteView message, const Signature& signature);

/// A secret for `purpose`, from which `secret` cannot be told.
Secret derive_secret(const Secret& secret, std::string_view purpose);

/// SipHash-2-4, which signs a few bytes in nanoseconds.
std::uint64_t keyed_hash(const Secret& secret, ByteView message);

/// One side of an X25519 exchange. The same two sides always agree on the same result.
class KeyExchange {
public:
    using PublicKey = std::array<std::byte, 32>;

    KeyExchange();
    const PublicKey& public_key() const { return public_key_; }

    /// What the other side arrives at too. Nothing if its key is one that would let anybody tell the result.
    std::optional<Secret> agree(const PublicKey& theirs) const;

private:
    Secret private_key_;
    PublicKey public_key_{};
};

enum class Cipher : std::uint8_t {
    chacha20_poly1305,  ///< Always there.
    aes256_gcm,         ///< Only if `has_fast_aes`.
};

std::string_view name_of(Cipher cipher);

/// Whether this host has libgcrypt, and a CPU on which that runs AES in hardware. The first call loads the library.
bool has_fast_aes();

/// Authenticated encryption under one key.
class Aead {
public:
    static constexpr std::size_t tag_size = 16;

    Aead(Cipher cipher, const Secret& key);

    /// Writes `plain.size() + tag_size` bytes to `sealed`, which starts at `plain` or lies apart from it. No two calls
    /// under one key may have the same `nonce`.
    void seal(std::uint64_t nonce, ByteView plain, std::byte* sealed);

    /// Undoes `seal` in place. If it returns false, the bytes must not be used.
    [[nodiscard]] bool open(std::uint64_t nonce, ByteSpan sealed);

private:
    struct Close {
        void operator()(gcry_cipher_handle* handle) const;
    };

    Secret key_;
    /// Null for ChaCha20, which has no state but the key.
    std::unique_ptr<gcry_cipher_handle, Close> aes_;
};

}  // namespace minimpi::crypto
