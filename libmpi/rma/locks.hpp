// The locks on one rank's segment of a window. They may lie in memory that processes share, where zeros are unlocked.
//
// A rank that waits for an EpochLock is woken by its release. Nobody sleeps on an UpdateLock, which is held briefly.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

#include "libmpi/engine/scheduler.hpp"
#include "support/bytes.hpp"

namespace minimpi::rma {

enum class LockType : std::uint8_t { shared, exclusive };

/// Ranks as bits, modulo 64, so it may hold more ranks than were put in.
struct RankMask {
    std::uint64_t bits;

    static RankMask of(int rank) { return {std::uint64_t{1} << rank % 64}; }
    bool empty() const { return bits == 0; }
    bool contains(int rank) const { return (bits & of(rank).bits) != 0; }
};

/// What MPI_Win_lock takes. A LockAttempt acquires it.
class alignas(cache_line) EpochLock {
public:
    /// Returns the ranks that wait for the lock, which the caller must wake.
    RankMask release(LockType type);

private:
    friend class LockAttempt;

    static constexpr std::uint32_t held_exclusively = 1U << 31;

    bool try_acquire(LockType type);

    // Both sequentially consistent: a waiter enlists and then tries, a holder releases and then looks for waiters, and
    // one of them must see the other.
    std::atomic<std::uint32_t> holders_{0};
    std::atomic<std::uint64_t> waiters_{0};
    /// Relaxed, as it only advises.
    std::atomic<std::uint32_t> exclusive_waiters_{0};
};

/// Takes a lock as soon as it can be had. `holds` must be called until it has returned true, and then no more.
///
/// A shared attempt lets exclusive ones go first, or ranks that poll under shared locks would keep out the writer that
/// they wait for. It does so only briefly, since the present holders may be waiting for this very rank.
class LockAttempt final : public engine::Watch {
public:
    /// `rank` is that of this process.
    LockAttempt(EpochLock& lock, LockType type, int rank) : lock_(lock), type_(type), rank_(RankMask::of(rank)) {}

    bool holds() override;
    bool waits_for_time() const override { return gave_way_; }

private:
    using Clock = std::chrono::steady_clock;

    bool attempt();
    bool gives_way() const;

    EpochLock& lock_;
    const LockType type_;
    const RankMask rank_;
    std::optional<Clock::time_point> waiting_since_;
    bool gave_way_ = false;
};

/// Makes accumulates atomic, whatever their datatype and whoever carries them out. It is held for a few kilobytes of
/// arithmetic at most, and never while waiting.
class alignas(cache_line) UpdateLock {
public:
    class Held {
    public:
        // Acquire and release: each update sees the one before it.
        explicit Held(UpdateLock& lock) : lock_(lock) {
            while (lock_.taken_.exchange(true, std::memory_order_acquire)) lock_.wait_until_free();
        }
        Held(const Held&) = delete;
        ~Held() { lock_.taken_.store(false, std::memory_order_release); }

    private:
        UpdateLock& lock_;
    };

private:
    void wait_until_free() const;

    std::atomic<bool> taken_{false};
};

struct Locks {
    EpochLock epoch;
    UpdateLock update;
};

}  // namespace minimpi::rma
