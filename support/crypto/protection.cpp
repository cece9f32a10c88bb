#include "support/crypto/protection.hpp"

#include <algorithm>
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

}  // namespace minimpi::crypto
