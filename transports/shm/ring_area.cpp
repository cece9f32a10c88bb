#include "transports/shm/ring_area.hpp"

#include <algorithm>

namespace minimpi::transports::shm {
namespace {

/// Rings for all pairs shrink as ranks multiply, so that even an all-to-all touches no more than this.
constexpr std::size_t all_rings = 128 * MiB;

/// These take as much again. Each rank still gets enough for the faces of a cube.
constexpr std::size_t all_blocks = 1024;

/// Holds four of the longest frames.
constexpr std::size_t busy_peers_ring = 128 * KiB;

}  // namespace

RingArea::RingArea(SharedArena& arena, std::size_t ranks, std::size_t instance)
    : ranks_(ranks), blocks_per_rank_(std::clamp<std::size_t>(std::bit_floor(all_blocks / ranks), 8, 32)) {
    std::size_t size = sizeof(Census);
    const auto add = [&](std::size_t count, std::size_t stride) {
        return Array{std::exchange(size, round_up(size + count * stride, 4 * KiB)), stride};
    };
    const std::size_t set_size = round_up(set_words() * sizeof(std::uint64_t), apart);
    mailboxes_ = add(ranks, sizeof(Mailbox) + set_size);
    if (has_queues()) {
        queues_ = add(ranks, sizeof(QueueHeader) + set_size + Queue::small_cells_size);
        large_cells_ = add(ranks, Queue::large_cells_size);
        copies_ = add(ranks * ranks, sizeof(CopyProgress));
        rings_ = add(ranks * rings_per_rank, busy_peers_ring);
    } else {
        rings_ = add(ranks * ranks, std::min(std::bit_floor(all_rings / (ranks * ranks)), largest_ring));
    }
    blocks_ = add(ranks * blocks_per_rank_, block_capacity + cache_line);
    memory_ = arena.map(arena.common_region(size, instance), size);
}

CopyProgress& RingArea::copy_progress(std::size_t from, std::size_t to) const {
    return has_queues() ? at<CopyProgress>(copies_, to * ranks_ + from) : ring_header(from, to).copy;
}

RingHeader& RingArea::ring_header(std::size_t writer, std::size_t slot) const {
    return at<RingHeader>(rings_, has_queues() ? writer * rings_per_rank + slot : slot * ranks_ + writer);
}

RingMemory RingArea::ring(RingHeader& header) const {
    // Relaxed: the handing over of the ring has ordered it. A pair's own ring is not touched before it is written.
    const std::uint64_t start = has_queues() ? header.consumed.load(std::memory_order_relaxed) : 0;
    return {{reinterpret_cast<std::byte*>(&header + 1), ring_size() - sizeof header}, &header.consumed, start};
}

}  // namespace minimpi::transports::shm
