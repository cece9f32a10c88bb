#include "transports/shm/long_frames.hpp"

#include <algorithm>

namespace minimpi::transports::shm {
namespace {

constexpr std::ptrdiff_t longest_lead = 512 * KiB;

/// Begins the record. The frame's header follows.
struct Descriptor {
    static constexpr std::uint32_t no_block = UINT32_MAX;

    /// How much of the data is there. Only this changes once the record is published, and as an atomic.
    std::uint32_t written;
    std::uint32_t size;
    std::uint32_t block;
    /// In the block, or else in the record's payload.
    std::uint16_t data_start;
    std::uint16_t header_size;
};

const Descriptor& descriptor_in(const std::byte* payload) { return *reinterpret_cast<const Descriptor*>(payload); }

std::atomic_ref<std::uint32_t> written_in(const std::byte* payload) {
    return std::atomic_ref(const_cast<std::uint32_t&>(descriptor_in(payload).written));
}

std::size_t place_in_line(const std::byte* address) { return reinterpret_cast<std::uintptr_t>(address) % cache_line; }

/// Cuts a frame's data between cache lines. The reader waits for the first piece, so that is short. It is slower than
/// the writer, which leaves time for longer ones.
class Pieces {
public:
    Pieces(ByteSpan data, std::size_t part) : rest_(data), next_(data.size() <= part ? data.size() : part * 2 / 3) {}

    bool over() const { return rest_.empty(); }

    ByteSpan take() {
        const std::size_t size =
            rest_.size() < next_ + next_ / 2 ? rest_.size() : next_ - place_in_line(rest_.data() + next_);
        next_ += next_ / 3;
        return std::exchange(rest_, rest_.subspan(size)).first(size);
    }

private:
    ByteSpan rest_;
    std::size_t next_;
};

}  // namespace

std::optional<std::size_t> LongFrames::send(ByteView header, const Payload& data, std::size_t part) {
    const std::size_t head = sizeof(Descriptor) + header.size();
    std::byte* payload = link_.reserve(head);
    if (!payload) return std::nullopt;
    const std::optional<Block> block = find_block(std::min(data.size, block_capacity));
    const std::size_t size = std::min(data.size, block ? block_capacity : longest_ - header.size());
    // Both copies are faster if the data has the same place in a line as in the sender's buffer, and mostly the
    // receiver's.
    const std::size_t data_start = block ? place_in_line(data.run) : head;
    if (!block) payload = link_.reserve(head + size);
    if (!payload) return std::nullopt;
    const ByteSpan to((block ? shared_.blocks.memory(block->number) : payload) + data_start, size);
    // The record's last line, and that of the next header, arrive while the data is written.
    if (!block) prefetch_for_writing(&to.back());
    prefetch_for_writing((block ? payload : &to.back()) + cache_line);

    Pieces pieces(to, part);
    const auto write_piece = [&] {
        const ByteSpan piece = pieces.take();
        const std::size_t offset = piece.data() - to.data();
        write(data, offset, piece, block ? block->warm : 0);
        return static_cast<std::uint32_t>(offset + piece.size());
    };
    const Descriptor descriptor{.written = write_piece(),
                                .size = static_cast<std::uint32_t>(size),
                                .block = block ? block->number : Descriptor::no_block,
                                .data_start = static_cast<std::uint16_t>(data_start),
                                .header_size = static_cast<std::uint16_t>(header.size())};
    copy_bytes(store(payload, descriptor), header.data(), header.size());
    link_.ring()->send_frame(RecordKind::long_frame);
    if (!pieces.over()) {
        // Release: pairs with the acquire in `take_piece`.
        while (!pieces.over()) written_in(payload).store(write_piece(), std::memory_order_release);
        link_.ring()->tell_reader();
    }
    lead_ = std::min(lead_ + static_cast<std::ptrdiff_t>(size), longest_lead);
    return size;
}

std::optional<Block> LongFrames::find_block(std::size_t size) {
    const std::optional<Block> held = shared_.blocks.take(link_.peer(), size);
    if (held || unanswered_ == 0) return held;
    --unanswered_;
    return shared_.blocks.allocate();
}

void LongFrames::write(const Payload& data, std::size_t offset, ByteSpan to, std::size_t warm) {
    if (!data.run) return data.pack(offset, to);
    StoreSelector& stores = offset + to.size() / 2 < warm ? shared_.warm_stores : link_.ring()->stores();
    stores.copy(to.data(), data.run + offset, to.size());
}

bool LongFrames::should_read_first(const RingReader& incoming) const {
    const std::optional<Record> next = lead_ == longest_lead ? incoming.peek() : std::nullopt;
    return next && next->kind == RecordKind::long_frame && has_piece(*next);
}

bool LongFrames::has_piece(const Record& record) const {
    return written_in(record.payload.data()).load(std::memory_order_relaxed) > taken_;
}

Piece LongFrames::take_piece(const Record& record) {
    const std::byte* const payload = record.payload.data();
    const std::size_t end = written_in(payload).load(std::memory_order_acquire);
    const Descriptor& descriptor = descriptor_in(payload);
    const std::byte* const data =
        (descriptor.block == Descriptor::no_block ? payload : shared_.blocks.memory(descriptor.block)) +
        descriptor.data_start;
    const std::size_t start = std::exchange(taken_, end);
    if (end == descriptor.size) RingReader::fetch_end_early(record);
    return Piece{.header = {payload + sizeof descriptor, descriptor.header_size},
                 .data = {data + start, data + end},
                 .is_first = start == 0,
                 .is_last = end == descriptor.size};
}

void LongFrames::finish(const Record& record) {
    const Descriptor& descriptor = descriptor_in(record.payload.data());
    taken_ = 0;
    lead_ -= descriptor.size;
    if (descriptor.block != Descriptor::no_block) return shared_.blocks.keep({descriptor.block, descriptor.size});
    unanswered_ = std::min(unanswered_ + 1, BlockCache::capacity);
}

}  // namespace minimpi::transports::shm
