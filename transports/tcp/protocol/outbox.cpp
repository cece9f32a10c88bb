#include "transports/tcp/protocol/outbox.hpp"

#include <algorithm>

#include "support/copy.hpp"
#include "support/text.hpp"

namespace minimpi::transports::tcp {

std::byte* Outbox::reserve(std::size_t size) {
    if (pieces_.empty() || pieces_.back().size + size > pieces_.back().capacity) {
        // Between two chunks there is seldom more than a header.
        const bool after_chunk = !pieces_.empty() && !pieces_.back().storage;
        const std::size_t capacity = std::max(size, after_chunk ? 128 : 8 * KiB);
        auto storage = std::make_unique_for_overwrite<std::byte[]>(capacity);
        const std::byte* data = storage.get();
        pieces_.push_back({end_, data, 0, std::move(storage), capacity});
        footprint_ += capacity;
    }
    return pieces_.back().storage.get() + pieces_.back().size;
}

void Outbox::commit(std::size_t size) {
    pieces_.back().size += size;
    end_ += size;
}

void Outbox::borrow(ByteView bytes) {
    pieces_.push_back({end_, bytes.data(), bytes.size(), nullptr, 0});
    end_ += bytes.size();
}

void Outbox::copy_borrowed(Position start) {
    Piece& piece = *std::ranges::upper_bound(pieces_, start, {}, &Piece::end);
    piece.storage = std::make_unique_for_overwrite<std::byte[]>(piece.size);
    copy_bytes(piece.storage.get(), piece.data, piece.size);
    piece.data = piece.storage.get();
    piece.capacity = piece.size;
    footprint_ += piece.capacity;
}

std::span<iovec> Outbox::unsent(std::span<iovec> vectors) const {
    auto piece = std::partition_point(pieces_.begin(), pieces_.end(), [&](const Piece& p) { return p.end() <= sent_; });
    std::size_t count = 0;
    for (; piece != pieces_.end() && count < vectors.size(); ++piece) {
        const std::size_t skipped = std::max(sent_, piece->start) - piece->start;
        vectors[count++] = {const_cast<std::byte*>(piece->data) + skipped, piece->size - skipped};
    }
    return vectors.first(count);
}

void Outbox::acknowledge(Position position) {
    check(position);
    acknowledged_ = position;
    while (!pieces_.empty() && pieces_.front().end() <= position) {
        Piece& piece = pieces_.front();
        if (pieces_.size() == 1 && piece.storage && piece.capacity <= sizeof(RecordHeader) + longest_frame) {
            // Question and answer then use one warm block for ever, unless it is too large to keep for every peer.
            piece.start = end_;
            piece.size = 0;
            return;
        }
        footprint_ -= piece.capacity;
        pieces_.pop_front();
    }
}

void Outbox::rewind(Position position) {
    check(position);
    sent_ = position;
}

void Outbox::check(Position position) const {
    if (position >= acknowledged_ && position <= sent_) return;
    throw ProtocolError(text("it claims {} bytes, after {} of the {} that were sent", position, acknowledged_, sent_));
}

}  // namespace minimpi::transports::tcp
