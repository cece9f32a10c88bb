#include "transports/tcp/protocol/inbox.hpp"

#include <algorithm>

#include "support/copy.hpp"
#include "support/text.hpp"

namespace minimpi::transports::tcp {
namespace {

// Most peers send only short messages, so an inbox is small until it has once been too small.
constexpr std::size_t small_inbox = 4 * KiB;
constexpr std::size_t large_inbox = 120 * KiB;
static_assert(large_inbox >= sizeof(RecordHeader) + longest_frame);

}  // namespace

std::span<iovec> Inbox::space(std::span<iovec, 2> vectors, bool chunk_expected) {
    make_room();
    const std::size_t limit = chunk_expected ? std::min(capacity_, begin_ + record_size() + small_inbox) : capacity_;
    vectors[0] = {target_.data(), target_.size()};
    vectors[1] = {buffer_.get() + end_, limit - end_};
    return vectors.subspan(diverting() ? 0 : 1);
}

void Inbox::fill(std::size_t size) {
    const std::size_t diverted = std::min(size, target_.size());
    target_ = target_.subspan(diverted);
    end_ += size - diverted;
    received_ += size;
}

std::optional<Record> Inbox::next() {
    const std::size_t size = record_size();
    if (end_ - begin_ < size) return std::nullopt;
    const ByteView bytes(buffer_.get() + begin_, size);
    begin_ += size;
    return Record{load<RecordHeader>(bytes.data()), bytes.subspan(sizeof(RecordHeader))};
}

void Inbox::divert(ByteSpan target) {
    const std::size_t at_hand = std::min(target.size(), end_ - begin_);
    copy_bytes(target.data(), buffer_.get() + begin_, at_hand);
    begin_ += at_hand;
    target_ = target.subspan(at_hand);
}

std::size_t Inbox::record_size() const {
    if (end_ - begin_ < sizeof(RecordHeader)) return sizeof(RecordHeader);
    const std::size_t body_size = load<RecordHeader>(buffer_.get() + begin_).body_size;
    if (body_size > longest_frame) throw ProtocolError(text("it sent a record of {} bytes", body_size));
    return sizeof(RecordHeader) + body_size;
}

void Inbox::make_room() {
    const std::size_t needed = record_size();
    const std::size_t held = end_ - begin_;
    if (capacity_ < large_inbox && (end_ == capacity_ || needed > capacity_)) {
        capacity_ = buffer_ ? large_inbox : small_inbox;
        auto larger = std::make_unique_for_overwrite<std::byte[]>(capacity_);
        std::copy_n(buffer_.get() + begin_, held, larger.get());
        buffer_ = std::move(larger);
    } else if (held == 0 || begin_ + needed > capacity_) {
        std::memmove(buffer_.get(), buffer_.get() + begin_, held);
    } else {
        return;
    }
    begin_ = 0;
    end_ = held;
}

}  // namespace minimpi::transports::tcp
