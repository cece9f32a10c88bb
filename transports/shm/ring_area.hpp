// The layout of the memory that a host's ranks share: a census, a mailbox for each, and a ring for each ordered pair.
//
// All of it is valid as zeros, so nobody initialises it, and a rank can write to another that has not started yet.
// Ranks are numbered from 0 within the host.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <span>

#include "support/shared_arena.hpp"
#include "transports/shm/ring.hpp"

namespace minimpi::transports::shm {

/// Fields with different writers lie this far apart, since processors fetch lines in pairs.
inline constexpr std::size_t apart = 2 * cache_line;

/// How many ranks are in two of the states below, so that a collective need not ask each of its peers.
struct alignas(apart) Census {
    std::atomic<std::size_t> polling;
    /// A rank that has been woken counts until it runs.
    std::atomic<std::size_t> asleep;
};

struct Mailbox {
    /// See waker.hpp.
    enum class State : std::uint8_t { awake, polling, asleep };

    /// Written by the owner, and by the one peer that wakes it.
    alignas(apart) std::atomic<State> state;
    /// Of the owner's socket in the abstract namespace; written before it first sleeps.
    std::array<char, 8> socket_name;

    /// Written before the owner's first record.
    pid_t pid;
    /// Where the owner keeps its ProcessName, in its private memory.
    std::uintptr_t name_address;

    /// Set after a bit of the doorbell, so that the owner polls one word however many peers it has.
    alignas(apart) std::atomic<bool> rung;
};

/// The state of the one single copy that is under way from a ring's writer to its reader.
struct CopyProgress {
    std::atomic<std::uint64_t> claims;
    std::atomic<std::uint64_t> chunks_written;
};

/// Heads the ring from one rank to another.
struct RingHeader {
    alignas(apart) std::atomic<std::uint64_t> consumed;
    /// Whether the reader polls this ring. If not, the writer rings its doorbell.
    alignas(apart) std::atomic<bool> watched;
    /// Whether the writer sleeps until there is room.
    std::atomic<bool> room_wanted;
    alignas(cache_line) CopyProgress copy;
};

class RingArea {
public:
    static constexpr std::size_t largest_ring = MiB;

    RingArea(SharedArena& arena, std::size_t ranks);

    Census& census() const { return *reinterpret_cast<Census*>(memory_.data()); }
    Mailbox& mailbox(std::size_t rank) const;
    /// One bit for each rank that has written to `rank` unwatched.
    std::span<std::atomic<std::uint64_t>> doorbell(std::size_t rank) const;

    RingHeader& ring_header(std::size_t from, std::size_t to) const;
    RingMemory ring(std::size_t from, std::size_t to) const;
    /// With its header.
    std::size_t ring_size() const { return ring_size_; }

private:
    /// Rings shrink as ranks multiply, so that even an all-to-all touches a bounded amount of memory.
    static std::size_t ring_size_for(std::size_t ranks) {
        constexpr std::size_t all_rings = 128 * MiB;
        return std::clamp(std::bit_floor(all_rings / (ranks * ranks)), 4 * KiB, largest_ring);
    }

    std::size_t doorbell_words() const { return (ranks_ + 63) / 64; }

    std::size_t ranks_;
    std::size_t mailbox_size_;
    std::size_t rings_start_;
    std::size_t ring_size_;
    Mapping memory_;
};

inline RingArea::RingArea(SharedArena& arena, std::size_t ranks)
    : ranks_(ranks),
      mailbox_size_(round_up(sizeof(Mailbox) + doorbell_words() * sizeof(std::uint64_t), apart)),
      rings_start_(round_up(sizeof(Census) + ranks * mailbox_size_, 4 * KiB)),
      ring_size_(ring_size_for(ranks)) {
    const std::size_t size = rings_start_ + ranks * ranks * ring_size_;
    memory_ = arena.map(arena.common_region(size), size);
}

inline Mailbox& RingArea::mailbox(std::size_t rank) const {
    return *reinterpret_cast<Mailbox*>(memory_.data() + sizeof(Census) + rank * mailbox_size_);
}

inline std::span<std::atomic<std::uint64_t>> RingArea::doorbell(std::size_t rank) const {
    return {reinterpret_cast<std::atomic<std::uint64_t>*>(&mailbox(rank) + 1), doorbell_words()};
}

inline RingHeader& RingArea::ring_header(std::size_t from, std::size_t to) const {
    return *reinterpret_cast<RingHeader*>(memory_.data() + rings_start_ + (to * ranks_ + from) * ring_size_);
}

inline RingMemory RingArea::ring(std::size_t from, std::size_t to) const {
    RingHeader& head = ring_header(from, to);
    return {{reinterpret_cast<std::byte*>(&head + 1), ring_size_ - sizeof head}, &head.consumed};
}

}  // namespace minimpi::transports::shm
