#include "transports/shm/copy_selector.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace minimpi::transports::shm {

bool CopySelector::prefers_single_copy(std::size_t size, std::uint64_t bytes_read) {
    if (timed_) {
        // An exchange is timed whole, or the ring's first buffer would be charged with all that this rank writes.
        if (++buffers_ > most_timed_together) return false;
        size_ += size;
        if (through_ring_at_ == never) return true;
        through_ring_at_ += size;
        return false;
    }
    const std::size_t size_class = std::bit_width(size / (256 * KiB));
    Autotuner& tuner = by_size_[std::min(size_class, by_size_.size() - 1)];
    const bool single_copy = tuner.takes_alternative();
    if (tuner.next_is_timed()) {
        timed_ = &tuner;
        buffers_ = 1;
        size_ = size;
        through_ring_at_ = single_copy ? never : bytes_read + size;
        start_ = std::chrono::steady_clock::now();
    }
    return single_copy;
}

void CopySelector::stop_clock() {
    std::exchange(timed_, nullptr)->record(std::chrono::steady_clock::now() - start_, size_);
    through_ring_at_ = never;
}

}  // namespace minimpi::transports::shm
