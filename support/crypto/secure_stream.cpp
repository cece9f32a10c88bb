#include "support/crypto/secure_stream.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace minimpi::crypto {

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
