#include "transports/shm/copy_selector.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace minimpi::transports::shm {

bool CopySelector::prefers_single_copy(std::size_t size) {
    if (timed_) {
        // Buffers that overlap are timed together, or the first would be charged with work on the others.
        if (buffers_ == most_timed_together) return false;
        ++buffers_;
        size_ += size;
        return single_copy_;
    }
    const std::size_t size_class = std::bit_width(size / (256 * KiB));
    Autotuner& tuner = by_size_[std::min(size_class, by_size_.size() - 1)];
    single_copy_ = tuner.takes_alternative();
    if (tuner.next_is_timed()) {
        timed_ = &tuner;
        buffers_ = 1;
        size_ = size;
        read_ = 0;
        start_ = std::chrono::steady_clock::now();
    }
    return single_copy_;
}

void CopySelector::stop_clock() {
    std::exchange(timed_, nullptr)->record(std::chrono::steady_clock::now() - start_, size_);
}

}  // namespace minimpi::transports::shm
