#include "support/crypto/protection.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace minimpi::crypto {
namespace {

// Most peers send only short messages, so a buffer is small until it has once been too small.
constexpr std::size_t small_buffer = 2 * KiB;
constexpr std::size_t large_buffer = 2 * (longest_plaintext + record_overhead);

/// Takes the next key off `chain`.
Secret next_key(Secret& chain) {
    const Secret key = derive_secret(chain, "records");
    chain = derive_secret(chain, "chain");
    return key;
}

}  // namespace

KeySchedule::KeySchedule(Cipher cipher, const Secret& key)
    : cipher_(cipher), header_key_(derive_secret(key, "headers")), chain_(key), aead_(cipher, next_key(chain_)) {}

SealedHeader KeySchedule::header(std::size_t size) const {
    const std::array<std::uint64_t, 2> checked{records_, size};
    return {static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(keyed_hash(header_key_, bytes_of(checked)))};
}

void KeySchedule::advance() {
    if (++records_ % records_per_key == 0) aead_ = Aead(cipher_, next_key(chain_));
}

std::size_t Sealer::seal(std::span<const iovec> plain) {
    std::size_t size = 0;
    for (const iovec& vector : plain) size = std::min(size + vector.iov_len, longest_plaintext);
    if (buffer_.size() < size + record_overhead) buffer_.resize(size + record_overhead);
    std::byte* const body = store(buffer_.data(), schedule_.header(size));

    const auto* source = static_cast<const std::byte*>(plain.front().iov_base);
    if (plain.front().iov_len < size) {
        std::size_t gathered = 0;
        for (const iovec& vector : plain) {
            const std::size_t part = std::min(vector.iov_len, size - gathered);
            std::copy_n(static_cast<const std::byte*>(vector.iov_base), part, body + gathered);
            gathered += part;
        }
        source = body;
    }
    schedule_.aead().seal(schedule_.nonce(), {source, size}, body);
    schedule_.advance();
    unsent_ = ByteSpan(buffer_).first(size + record_overhead);
    return size;
}

ByteSpan Opener::space() {
    const std::size_t needed = end_ - begin_ + missing();
    if (buffer_.size() < large_buffer && (end_ == buffer_.size() || needed > buffer_.size())) {
        buffer_.resize(buffer_.empty() ? small_buffer : large_buffer);
    }
    if (begin_ == end_ || begin_ + needed > buffer_.size()) {
        std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
        end_ -= std::exchange(begin_, 0);
    }
    return ByteSpan(buffer_).subspan(end_);
}

std::optional<ByteView> Opener::next() {
    const ByteSpan held = ByteSpan(buffer_).subspan(begin_, end_ - begin_);
    if (!record_size_) {
        if (held.size() < sizeof(SealedHeader)) return std::nullopt;
        const auto header = load<SealedHeader>(held.data());
        if (header.size > longest_plaintext || header.check != schedule_.header(header.size).check) throw Damaged();
        record_size_ = header.size + record_overhead;
    }
    if (held.size() < *record_size_) return std::nullopt;
    const ByteSpan sealed = held.first(*record_size_).subspan(sizeof(SealedHeader));
    if (!schedule_.aead().open(schedule_.nonce(), sealed)) throw Damaged();
    schedule_.advance();
    begin_ += *record_size_;
    record_size_.reset();
    return sealed.first(sealed.size() - Aead::tag_size);
}

SecureStream::SecureStream(const Secret& secret)
    : secret_(secret), output_(exchange_.public_key().begin(), exchange_.public_key().end()) {}

void SecureStream::write(ByteView plain) {
    if (!sealer_) {
        std::ranges::copy(plain, std::back_inserter(waiting_));
        return;
    }
    while (!plain.empty()) {
        const iovec rest{const_cast<std::byte*>(plain.data()), plain.size()};
        plain = plain.subspan(sealer_->seal({&rest, 1}));
        std::ranges::copy(sealer_->unsent(), std::back_inserter(output_));
        sealer_->mark_sent(sealer_->unsent().size());
    }
}

Bytes SecureStream::take_output() { return std::exchange(output_, {}); }

ByteSpan SecureStream::space() {
    return opener_ ? opener_->space().first(opener_->missing()) : ByteSpan(their_key_).subspan(key_filled_);
}

ByteView SecureStream::receive(std::size_t size) {
    if (opener_) {
        opener_->fill(size);
        return opener_->next().value_or(ByteView());
    }
    key_filled_ += size;
    if (key_filled_ == their_key_.size()) agree_on_keys();
    return {};
}

void SecureStream::agree_on_keys() {
    const KeyExchange::PublicKey& own_key = exchange_.public_key();
    const std::optional<Secret> shared = exchange_.agree(their_key_);
    // With its own key sent back, this side would take its own records for the other's.
    if (!shared || their_key_ == own_key) throw Damaged();
    const Keys keys{Cipher::chacha20_poly1305, sign(secret_, bytes_of(std::array{*shared, own_key, their_key_})),
                    sign(secret_, bytes_of(std::array{*shared, their_key_, own_key}))};
    sealer_.emplace(keys);
    opener_.emplace(keys);
    write(std::exchange(waiting_, {}));
}

}  // namespace minimpi::crypto
