#include "transports/shm/segment.hpp"

#include <algorithm>
#include <bit>

namespace minimpi::transports::shm {
namespace {

/// Lanes shrink as ranks multiply, so that even an all-to-all touches a bounded amount of memory.
std::size_t lane_size_for(std::size_t ranks) {
    constexpr std::size_t all_lanes = 128 * MiB;
    return std::clamp(std::bit_floor(all_lanes / (ranks * ranks)), 4 * KiB, Segment::largest_lane);
}

}  // namespace

Segment::Segment(SharedArena& arena, std::size_t ranks)
    : ranks_(ranks),
      mailbox_size_(round_up(sizeof(Mailbox) + doorbell_words() * sizeof(std::uint64_t), apart)),
      lanes_start_(round_up(sizeof(Census) + ranks * mailbox_size_, 4 * KiB)),
      lane_size_(lane_size_for(ranks)) {
    const std::size_t size = lanes_start_ + ranks * ranks * lane_size_;
    memory_ = arena.map(arena.common_region(size), size);
}

Mailbox& Segment::mailbox(std::size_t rank) const {
    return *reinterpret_cast<Mailbox*>(memory_.data() + sizeof(Census) + rank * mailbox_size_);
}

std::span<std::atomic<std::uint64_t>> Segment::doorbell(std::size_t rank) const {
    return {reinterpret_cast<std::atomic<std::uint64_t>*>(&mailbox(rank) + 1), doorbell_words()};
}

Lane& Segment::lane(std::size_t from, std::size_t to) const {
    return *reinterpret_cast<Lane*>(memory_.data() + lanes_start_ + (to * ranks_ + from) * lane_size_);
}

RingMemory Segment::ring(std::size_t from, std::size_t to) const {
    Lane& head = lane(from, to);
    return {{reinterpret_cast<std::byte*>(&head + 1), lane_size_ - sizeof head}, &head.consumed};
}

}  // namespace minimpi::transports::shm
