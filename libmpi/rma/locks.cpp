#include "libmpi/rma/locks.hpp"

#include <sched.h>

#include "support/cpu.hpp"

namespace minimpi::rma {

bool EpochLock::try_acquire(LockType type) {
    const bool exclusive = type == LockType::exclusive;
    std::uint32_t seen = holders_.load();
    while (exclusive ? seen == 0 : seen != held_exclusively) {
        if (holders_.compare_exchange_weak(seen, exclusive ? held_exclusively : seen + 1)) return true;
    }
    return false;
}

RankMask EpochLock::release(LockType type) {
    const std::uint32_t share = type == LockType::exclusive ? held_exclusively : 1;
    const bool last = holders_.fetch_sub(share) == share;
    return {last && waiters_.load() != 0 ? waiters_.exchange(0) : 0};
}

bool LockAttempt::holds() {
    if (attempt()) return true;
    if (!waiting_since_) {
        waiting_since_ = Clock::now();
        if (type_ == LockType::exclusive) lock_.exclusive_waiters_.fetch_add(1, std::memory_order_relaxed);
    }
    if ((lock_.waiters_.load() & rank_.bits) == 0) lock_.waiters_.fetch_or(rank_.bits);
    return attempt();
}

bool LockAttempt::attempt() {
    gave_way_ = gives_way();
    if (gave_way_ || !lock_.try_acquire(type_)) return false;
    if (waiting_since_ && type_ == LockType::exclusive) {
        lock_.exclusive_waiters_.fetch_sub(1, std::memory_order_relaxed);
    }
    return true;
}

bool LockAttempt::gives_way() const {
    constexpr std::chrono::milliseconds courtesy(1);
    if (type_ == LockType::exclusive || lock_.exclusive_waiters_.load(std::memory_order_relaxed) == 0) return false;
    return !waiting_since_ || Clock::now() < *waiting_since_ + courtesy;
}

void UpdateLock::wait_until_free() const {
    constexpr unsigned spins_before_yielding = 128;
    // Relaxed: the exchange that follows does the ordering.
    for (unsigned spins = 0; taken_.load(std::memory_order_relaxed); ++spins) {
        if (spins < spins_before_yielding) {
            cpu_relax();
        } else {
            ::sched_yield();  // The holder may have lost its core to this process.
        }
    }
}

}  // namespace minimpi::rma
