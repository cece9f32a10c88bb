#include "support/shared_arena.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

#include "support/bytes.hpp"

namespace minimpi {

// Which ranges of a file are free. It lies in memory that processes share.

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

namespace {

/// Whole pages, of which only those in use cost memory.
constexpr std::size_t header_size = MiB + 64 * KiB;

}  // namespace

struct SharedArena::Header {
    // Relaxed ordering is enough: they are numbers that publish no other memory.
    std::array<std::atomic<Offset>, 32> common_regions;
    /// One more than the number; 0 until it is settled.
    std::atomic<int> common_number;
    std::atomic<int> tally;

    /// Of what follows the header.
    FreeList free;
};

// The file reaches past the header before any hole is noted.
SharedArena::SharedArena(UniqueFd file) : file_(std::move(file)) {
    static_assert(sizeof(Header) <= header_size);
    grow_to(page_size());
    header_ = map(0, header_size);
}

SharedArena::Offset SharedArena::allocate(std::size_t size) {
    size = round_up(size, page_size());
    const Offset start = header().free.take(size);
    try {
        grow_to(header_size + start + size);
    } catch (...) {
        header().free.give_back(start, size);
        throw;
    }
    return header_size + start;
}

SharedArena::Offset SharedArena::common_region(std::size_t size, std::size_t index) {
    std::atomic<Offset>& region = header().common_regions.at(index);
    Offset agreed = region.load(std::memory_order_relaxed);
    if (agreed != 0) return agreed;
    const Offset proposed = allocate(size);
    if (region.compare_exchange_strong(agreed, proposed, std::memory_order_relaxed)) return proposed;
    release(proposed, size);
    return agreed;
}

bool SharedArena::has_common_region(std::size_t index) const {
    return header().common_regions.at(index).load(std::memory_order_relaxed) != 0;
}

int SharedArena::common_number(int proposal) {
    int agreed = 0;
    const bool first = header().common_number.compare_exchange_strong(agreed, proposal + 1, std::memory_order_relaxed);
    return first ? proposal : agreed - 1;
}

void SharedArena::release(Offset region, std::size_t size) {
    size = round_up(size, page_size());
    while (::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(region),
                       static_cast<off_t>(size)) < 0) {
        if (errno != EINTR) return;  // Its pages are not zeros, so nobody else may have them.
    }
    header().free.give_back(region - header_size, size);
}

std::atomic<int>& SharedArena::tally() { return header().tally; }

void SharedArena::grow_to(Offset end) {
    // Past this limit the kernel would answer with SIGXFSZ.
    rlimit limit{};
    checked(::getrlimit(RLIMIT_FSIZE, &limit), "getrlimit");
    if (end > limit.rlim_cur) {
        errno = EFBIG;
        throw_errno("shared memory needs a higher limit on file size (ulimit -f)");
    }
    // Unlike ftruncate, this never shrinks the file when ranks race.
    while (::fallocate(file_.get(), 0, static_cast<off_t>(end - 1), 1) < 0) {
        if (errno != EINTR) throw_errno("cannot allocate shared memory");
    }
}

SharedArena::Header& SharedArena::header() const { return *reinterpret_cast<Header*>(header_.data()); }

}  // namespace minimpi
