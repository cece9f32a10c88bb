#include "transports/shm/autotuning.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/copy.hpp"
#include "support/cpu.hpp"

namespace minimpi::transports::shm {

void Autotuner::record(std::chrono::nanoseconds time, std::size_t bytes) {
    const float pace = static_cast<float>(time.count() + 1) / static_cast<float>(bytes);
    float& best = best_[takes_alternative()];
    best = timings_ % timings_each == 0 ? pace : std::min(best, pace);
    if (++timings_ < 2 * timings_each) return;

    timings_ = 0;
    // The alternative has to win clearly, since it may leave work to whoever uses the data next.
    alternative_leads_ = best_[true] < 0.875F * best_[false];
    // Trials then take about a hundredth of the time. One that was disturbed must not be the last, though.
    const float pieces_lost = timings_each * (best_[!alternative_leads_] / best_[alternative_leads_] - 1);
    pause_ = std::max(shortest_pause_, static_cast<unsigned>(std::clamp(100 * pieces_lost, 0.0F, 1000.0F)));
}

void StoreSelector::copy(std::byte* to, const std::byte* from, std::size_t size) {
    if (size < smallest) return copy_bytes(to, from, size);
    const auto way = tuner_.takes_alternative() ? copy_past_caches : copy_long;
    if (!tuner_.next_is_timed()) return way(to, from, size);

    const auto start = std::chrono::steady_clock::now();
    way(to, from, size);
    // So that the time includes the stores.
    memory_fence();
    tuner_.record(std::chrono::steady_clock::now() - start, size);
}

bool CopySelector::prefers_single_copy(std::size_t size, std::uint64_t bytes_read) {
    if (timed_) return false;
    const std::size_t size_class = std::bit_width(size / (256 * KiB));
    Autotuner& tuner = by_size_[std::min(size_class, by_size_.size() - 1)];
    const bool single_copy = tuner.takes_alternative();
    if (tuner.next_is_timed()) {
        timed_ = &tuner;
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
