// The receiver's choice between the ring and single copy, for buffers whose sender is at hand for either.
//
// Neither always wins. Between distant cores the ring is twice as fast for data that was just written, and single copy
// for data that was sent before. So both are timed, for each power of two in size.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "support/bytes.hpp"
#include "support/contest.hpp"

namespace minimpi::transports::shm {

class CopySelector {
public:
    /// `bytes_read` is how far the ring from the sender has been read.
    bool prefers_single_copy(std::size_t size, std::uint64_t bytes_read) {
        if (timed_) return false;
        const std::size_t size_class = std::bit_width(size / (256 * KiB));
        Contest& contest = by_size_[std::min(size_class, by_size_.size() - 1)];
        const bool single_copy = contest.challengers_turn();
        if (contest.next_is_timed()) {
            timed_ = &contest;
            size_ = size;
            through_ring_at_ = single_copy ? never : bytes_read + size;
            start_ = std::chrono::steady_clock::now();
        }
        return single_copy;
    }

    void note_read(std::uint64_t bytes_read) {
        if (bytes_read >= through_ring_at_) stop_clock();
    }

    void note_single_copies_done() {
        if (timed_ && through_ring_at_ == never) stop_clock();
    }

private:
    static constexpr std::uint64_t never = UINT64_MAX;

    [[gnu::noinline]] void stop_clock() {
        std::exchange(timed_, nullptr)->record(std::chrono::steady_clock::now() - start_, size_);
        through_ring_at_ = never;
    }

    /// Of the buffer that is being timed, if any. Other frames that come meanwhile blur its end, which does no harm.
    std::uint64_t through_ring_at_ = never;
    Contest* timed_ = nullptr;
    std::size_t size_ = 0;
    std::chrono::steady_clock::time_point start_;

    /// The first trial comes after a lap of the ring, when its page faults are over.
    std::array<Contest, 8> by_size_{{{8, 32}, {4, 32}, {2, 32}, {1, 32}, {0, 32}, {0, 32}, {0, 32}, {0, 32}}};
};

}  // namespace minimpi::transports::shm
