// The layout of the memory that a host's ranks share: a census, a mailbox and some blocks for each, and
//
//     up to 64 ranks   a ring for each ordered pair
//     beyond           for each rank a queue that all may write to, and 32 rings that it writes to its busy peers
//
// All of it is valid as zeros, so nobody initialises it, and a rank can write to another that has not started yet.
// Ranks are numbered from 0 within the host.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <bit>
#include <span>

#include "support/shared_arena.hpp"
#include "transports/shm/queue.hpp"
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

    /// Whether the owner polls the rings of more peers than a cube has faces. Only a hint, so relaxed.
    std::atomic<bool> has_many_peers;

    /// A bit for each of the owner's blocks. The owner sets it, and the rank that holds the block clears it.
    alignas(apart) std::atomic<std::uint32_t> blocks_in_use;

    alignas(apart) News news;
};

/// A bit for each rank, which that rank sets and the owner clears.
class RankSet {
public:
    explicit RankSet(std::span<std::atomic<std::uint64_t>> words) : words_(words) {}

    /// Release and acquire: the owner sees what the rank did before.
    void add(std::size_t rank) const {
        words_[rank / 64].fetch_or(std::uint64_t{1} << rank % 64, std::memory_order_release);
    }

    void take_each(auto&& visit) const {
        for (std::size_t word = 0; word < words_.size(); ++word) {
            if (words_[word].load(std::memory_order_relaxed) == 0) continue;
            for (std::uint64_t bits = words_[word].exchange(0, std::memory_order_acquire); bits; bits &= bits - 1) {
                visit(64 * word + std::countr_zero(bits));
            }
        }
    }

private:
    std::span<std::atomic<std::uint64_t>> words_;
};

/// The state of the one single copy that is under way from one rank to another.
struct CopyProgress {
    std::atomic<std::uint64_t> claims;
    std::atomic<std::uint32_t> chunks_written;
    /// Those of the sender's offers for which it does not wait yet. Only the sender writes it.
    std::atomic<std::uint32_t> unawaited_offers;
};

struct RingHeader {
    alignas(apart) std::atomic<std::uint64_t> consumed;
    /// Whether the reader polls this ring. If not, the writer rings its doorbell.
    alignas(apart) std::atomic<bool> watched;
    /// Whether the writer sleeps until there is room.
    std::atomic<bool> room_wanted;
    /// Only where each pair has a ring.
    alignas(cache_line) CopyProgress copy;
};

/// Enough for the 26 neighbours of a cube.
inline constexpr std::size_t rings_per_rank = 32;

/// Enough for the data of any frame; see block_cache.hpp. A block has a line more, so that data can begin anywhere in
/// one.
inline constexpr std::size_t block_capacity = 128 * KiB + cache_line;

/// What a rank has besides its mailbox where there are queues.
struct QueueHeader {
    alignas(apart) Queue::Taken taken;
    /// Set after a bit of `RingArea::waiting_for_room`.
    std::atomic<bool> room_wanted;
    /// For each ring that this rank writes, one more than its reader; 0 if it is free. The writer sets it, and the
    /// reader clears it.
    alignas(apart) std::array<std::atomic<std::uint32_t>, rings_per_rank> ring_readers;
};

class RingArea {
public:
    static constexpr std::size_t largest_ring = MiB;
    /// For more, such rings would have to be too small.
    static constexpr std::size_t most_ranks_with_all_rings = 64;

    /// Areas of different instances share nothing.
    RingArea(SharedArena& arena, std::size_t ranks, std::size_t instance = 0);

    std::size_t ranks() const { return ranks_; }
    bool has_queues() const { return ranks_ > most_ranks_with_all_rings; }

    Census& census() const { return *reinterpret_cast<Census*>(memory_.data()); }
    Mailbox& mailbox(std::size_t rank) const { return at<Mailbox>(mailboxes_, rank); }
    /// The ranks that have written to `rank` in a ring that it does not watch.
    RankSet doorbell(std::size_t rank) const { return set_behind(mailbox(rank)); }
    CopyProgress& copy_progress(std::size_t from, std::size_t to) const;

    /// Where there are queues, `slot` is the ring's number among its writer's. Otherwise it is the reader.
    RingHeader& ring_header(std::size_t writer, std::size_t slot) const;
    /// As a writer or reader finds it that begins to use it.
    RingMemory ring(RingHeader& header) const;
    /// With its header.
    std::size_t ring_size() const { return rings_.stride; }

    /// From 32 down to 8. Those of a rank are numbered in a row.
    std::size_t blocks_per_rank() const { return blocks_per_rank_; }
    std::byte* block(std::size_t number) const { return &at<std::byte>(blocks_, number); }

    // Only where there are queues.

    Queue queue(std::size_t rank) const {
        return {mailbox(rank).news, queue_header(rank).taken,
                &at<std::byte>(queues_, rank) + queues_.stride - Queue::small_cells_size,
                &at<std::byte>(large_cells_, rank)};
    }
    QueueHeader& queue_header(std::size_t rank) const { return at<QueueHeader>(queues_, rank); }
    /// The ranks that sleep until the queue of `rank` has room.
    RankSet waiting_for_room(std::size_t rank) const { return set_behind(queue_header(rank)); }

private:
    struct Array {
        std::size_t start = 0;
        std::size_t stride = 0;
    };

    template <class Element>
    Element& at(const Array& array, std::size_t index) const {
        return *reinterpret_cast<Element*>(memory_.data() + array.start + index * array.stride);
    }

    std::size_t set_words() const { return (ranks_ + 63) / 64; }
    RankSet set_behind(auto& head) const {
        return RankSet({reinterpret_cast<std::atomic<std::uint64_t>*>(&head + 1), set_words()});
    }

    std::size_t ranks_;
    std::size_t blocks_per_rank_;
    Array mailboxes_;
    Array queues_;
    Array large_cells_;
    Array copies_;
    Array rings_;
    Array blocks_;
    Mapping memory_;
};

}  // namespace minimpi::transports::shm
