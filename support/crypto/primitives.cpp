// Everything but AES comes from libsodium, which is linked in, so any two hosts have a cipher in common. AES comes from
// libgcrypt, whose GCM is the faster on x86-64 and also uses the instructions of AArch64. docs/clusters.md has figures.
#include "support/crypto/primitives.hpp"

#include <dlfcn.h>
#include <gcrypt.h>
#include <sodium.h>
#include <unistd.h>

#include <stdexcept>

#include "support/posix.hpp"

namespace minimpi::crypto {
namespace {

static_assert(sizeof(Secret) == crypto_auth_hmacsha256_KEYBYTES && sizeof(Secret) >= crypto_shorthash_KEYBYTES);
static_assert(Aead::tag_size == crypto_aead_chacha20poly1305_IETF_ABYTES);

const unsigned char* as_chars(const std::byte* bytes) { return reinterpret_cast<const unsigned char*>(bytes); }
unsigned char* as_chars(std::byte* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

/// Picks the code for this CPU. SHA-256 and SipHash have one implementation and no state, and so do without.
void start_sodium() {
    if (sodium_init() < 0) throw std::runtime_error("libsodium cannot start");
}

/// Both ciphers take 96 bits.
std::array<unsigned char, 12> wide_nonce(std::uint64_t nonce) {
    std::array<unsigned char, 12> wide{};
    std::memcpy(&wide[4], &nonce, sizeof nonce);
    return wide;
}

struct Gcrypt {
    decltype(&gcry_cipher_open) open;
    decltype(&gcry_cipher_close) close;
    decltype(&gcry_cipher_setkey) setkey;
    decltype(&gcry_cipher_setiv) setiv;
    decltype(&gcry_cipher_encrypt) encrypt;
    decltype(&gcry_cipher_decrypt) decrypt;
    decltype(&gcry_cipher_gettag) gettag;
    decltype(&gcry_cipher_checktag) checktag;
};

/// Nothing unless it runs AES in hardware. In software, AES is slower than ChaCha20 and its timing shows the key.
std::optional<Gcrypt> load_gcrypt() {
    void* const library = ::dlopen("libgcrypt.so.20", RTLD_NOW);
    if (!library) return std::nullopt;
#define MINIMPI_GCRYPT(function) reinterpret_cast<decltype(&(function))>(::dlsym(library, #function))
    // This also starts the library. In FIPS mode, some releases refuse a nonce that they have not drawn themselves.
    if (!MINIMPI_GCRYPT(gcry_check_version)("1.8.0") || MINIMPI_GCRYPT(gcry_control)(GCRYCTL_FIPS_MODE_P, 0) != 0) {
        return std::nullopt;
    }
    const std::unique_ptr<char, void (*)(void*)> list(MINIMPI_GCRYPT(gcry_get_config)(0, "hwflist"),
                                                      MINIMPI_GCRYPT(gcry_free));
    const std::string_view features = list ? list.get() : "";
    const auto has = [&](std::string_view feature) { return features.find(feature) != std::string_view::npos; };
    if (!(has("intel-aesni") && has("intel-pclmul")) && !(has("arm-aes") && has("arm-pmull"))) return std::nullopt;
    return Gcrypt{MINIMPI_GCRYPT(gcry_cipher_open),    MINIMPI_GCRYPT(gcry_cipher_close),
                  MINIMPI_GCRYPT(gcry_cipher_setkey),  MINIMPI_GCRYPT(gcry_cipher_setiv),
                  MINIMPI_GCRYPT(gcry_cipher_encrypt), MINIMPI_GCRYPT(gcry_cipher_decrypt),
                  MINIMPI_GCRYPT(gcry_cipher_gettag),  MINIMPI_GCRYPT(gcry_cipher_checktag)};
#undef MINIMPI_GCRYPT
}

const std::optional<Gcrypt>& gcrypt_if_fast() {
    static const std::optional<Gcrypt> library = load_gcrypt();
    return library;
}

const Gcrypt& gcrypt() { return gcrypt_if_fast().value(); }

void check_gcrypt(gcry_error_t error) {
    if (error != 0) throw std::runtime_error("libgcrypt has failed to run AES-256-GCM");
}

}  // namespace

Secret random_secret() {
    Secret secret;
    checked(::getentropy(secret.data(), secret.size()), "getentropy");
    return secret;
}

Signature sign(const Secret& secret, ByteView message) {
    Signature signature;
    crypto_auth_hmacsha256(as_chars(signature.data()), as_chars(message.data()), message.size(),
                           as_chars(secret.data()));
    return signature;
}

bool verify(const Secret& secret, ByteView message, const Signature& signature) {
    return crypto_auth_hmacsha256_verify(as_chars(signature.data()), as_chars(message.data()), message.size(),
                                         as_chars(secret.data())) == 0;
}

Secret derive_secret(const Secret& secret, std::string_view purpose) {
    return sign(secret, std::as_bytes(std::span(purpose)));
}

std::uint64_t keyed_hash(const Secret& secret, ByteView message) {
    std::array<std::byte, crypto_shorthash_BYTES> hash;
    crypto_shorthash(as_chars(hash.data()), as_chars(message.data()), message.size(), as_chars(secret.data()));
    return load<std::uint64_t>(hash.data());
}

KeyExchange::KeyExchange() : private_key_(random_secret()) {
    start_sodium();
    crypto_scalarmult_base(as_chars(public_key_.data()), as_chars(private_key_.data()));
}

std::optional<Secret> KeyExchange::agree(const PublicKey& theirs) const {
    Secret shared;
    const int result =
        crypto_scalarmult(as_chars(shared.data()), as_chars(private_key_.data()), as_chars(theirs.data()));
    return result == 0 ? std::optional(shared) : std::nullopt;
}

std::string_view name_of(Cipher cipher) { return cipher == Cipher::aes256_gcm ? "AES-256-GCM" : "ChaCha20-Poly1305"; }

bool has_fast_aes() { return gcrypt_if_fast().has_value(); }

void Aead::Close::operator()(gcry_cipher_handle* handle) const { gcrypt().close(handle); }

Aead::Aead(Cipher cipher, const Secret& key) : key_(key) {
    if (cipher == Cipher::chacha20_poly1305) {
        start_sodium();
        return;
    }
    gcry_cipher_hd_t handle = nullptr;
    check_gcrypt(gcrypt().open(&handle, GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_GCM, 0));
    aes_.reset(handle);
    check_gcrypt(gcrypt().setkey(handle, key.data(), key.size()));
}

void Aead::seal(std::uint64_t nonce, ByteView plain, std::byte* sealed) {
    const auto wide = wide_nonce(nonce);
    if (!aes_) {
        crypto_aead_chacha20poly1305_ietf_encrypt(as_chars(sealed), nullptr, as_chars(plain.data()), plain.size(),
                                                  nullptr, 0, nullptr, wide.data(), as_chars(key_.data()));
        return;
    }
    const Gcrypt& library = gcrypt();
    check_gcrypt(library.setiv(aes_.get(), wide.data(), wide.size()));
    check_gcrypt(library.encrypt(aes_.get(), sealed, plain.size(), plain.data(), plain.size()));
    check_gcrypt(library.gettag(aes_.get(), sealed + plain.size(), tag_size));
}

bool Aead::open(std::uint64_t nonce, ByteSpan sealed) {
    const auto wide = wide_nonce(nonce);
    unsigned char* const bytes = as_chars(sealed.data());
    if (!aes_) {
        return crypto_aead_chacha20poly1305_ietf_decrypt(bytes, nullptr, nullptr, bytes, sealed.size(), nullptr, 0,
                                                         wide.data(), as_chars(key_.data())) == 0;
    }
    const Gcrypt& library = gcrypt();
    const std::size_t size = sealed.size() - tag_size;
    return library.setiv(aes_.get(), wide.data(), wide.size()) == 0 &&
           library.decrypt(aes_.get(), bytes, size, bytes, size) == 0 &&
           library.checktag(aes_.get(), bytes + size, tag_size) == 0;
}

}  // namespace minimpi::crypto
