// The layout of the memory that a host's ranks share: a census, a mailbox for each, and a lane for each pair.
//
// All of it is valid as zeros, so nobody initialises it, and a rank can write to another that has not started yet.
// Ranks are numbered from 0 within the host.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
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
    /// See alarm.hpp.
    enum class State : std::uint8_t { awake, polling, asleep };

    /// Written by the owner, and by the one peer that wakes it.
    alignas(apart) std::atomic<State> state;
    /// Of the owner's socket in the abstract namespace; written before it first sleeps.
    std::array<char, 8> alarm_name;

    /// Written before the owner's first record.
    pid_t pid;
    /// Where the owner keeps its ProcessName, in its private memory.
    std::uintptr_t name_address;

    /// Set after a bit of the doorbell, so that the owner polls one word however many peers it has.
    alignas(apart) std::atomic<bool> rung;
};

/// The state of the one single copy that is under way from a lane's writer to its reader.
struct CopyProgress {
    std::atomic<std::uint64_t> claims;
    std::atomic<std::uint64_t> chunks_pushed;
};

/// Heads the ring from one rank to another.
struct Lane {
    alignas(apart) std::atomic<std::uint64_t> consumed;
    /// Whether the reader polls this ring. If not, the writer rings its doorbell.
    alignas(apart) std::atomic<bool> watched;
    /// Whether the writer sleeps until there is room.
    std::atomic<bool> room_wanted;
    alignas(cache_line) CopyProgress copy;
};

class Segment {
public:
    static constexpr std::size_t largest_lane = MiB;

    Segment(SharedArena& arena, std::size_t ranks);

    Census& census() const { return *reinterpret_cast<Census*>(memory_.data()); }
    Mailbox& mailbox(std::size_t rank) const;
    /// One bit for each rank that has written to `rank` unwatched.
    std::span<std::atomic<std::uint64_t>> doorbell(std::size_t rank) const;

    Lane& lane(std::size_t from, std::size_t to) const;
    RingMemory ring(std::size_t from, std::size_t to) const;
    std::size_t lane_size() const { return lane_size_; }

private:
    std::size_t doorbell_words() const { return (ranks_ + 63) / 64; }

    std::size_t ranks_;
    std::size_t mailbox_size_;
    std::size_t lanes_start_;
    std::size_t lane_size_;
    Mapping memory_;
};

}  // namespace minimpi::transports::shm
