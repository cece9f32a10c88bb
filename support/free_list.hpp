// Which ranges of a file are free. It lies in memory that processes share.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

namespace minimpi {

/// For processes, and unlocked as zeros. It is never held across a system call.
class SpinLock {
public:
    // Acquire and release: each holder sees what the one before it did.
    void lock() {
        while (taken_.exchange(true, std::memory_order_acquire)) ::sched_yield();
    }
    void unlock() { taken_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> taken_;
};

/// Hands out ranges of offsets, by first fit. It is valid as zeros.
class FreeList {
public:
    using Offset = std::uint64_t;

    Offset take(Offset size) {
        const std::lock_guard held(lock_);
        const auto hole = std::ranges::find_if(holes(), [&](const Hole& it) { return it.end - it.start >= size; });
        if (hole == holes().end()) return std::exchange(end_, end_ + size);
        const Offset start = std::exchange(hole->start, hole->start + size);
        if (hole->start == hole->end) erase(hole);
        return start;
    }

    void give_back(Offset start, Offset size) {
        const std::lock_guard held(lock_);
        Hole freed{start, start + size};
        auto place = std::ranges::lower_bound(holes(), start, {}, &Hole::end);
        while (place != holes().end() && place->start <= freed.end) {
            freed = {std::min(freed.start, place->start), std::max(freed.end, place->end)};
            erase(place);
        }
        if (freed.end == end_) {
            end_ = freed.start;
        } else if (count_ < holes_.size()) {
            ++count_;
            std::shift_right(place, holes().end(), 1);
            *place = freed;
        }
    }

private:
    struct Hole {
        Offset start;
        Offset end;
    };

    std::span<Hole> holes() { return {holes_.data(), count_}; }

    void erase(std::span<Hole>::iterator hole) {
        std::shift_left(hole, holes().end(), 1);
        --count_;
    }

    SpinLock lock_;
    /// All from here on is free.
    Offset end_;
    std::size_t count_;
    /// In order, and with a region in use behind each. Linux lets a process map no more regions than this by default.
    std::array<Hole, 65530> holes_;
};

}  // namespace minimpi
