#include "support/contest.hpp"

#include <algorithm>

namespace minimpi {

void Contest::record(std::chrono::nanoseconds time, std::size_t bytes) {
    const float pace = static_cast<float>(time.count() + 1) / static_cast<float>(bytes);
    float& best = best_[challengers_turn()];
    best = timings_ % timings_each == 0 ? pace : std::min(best, pace);
    if (++timings_ < 2 * timings_each) return;

    timings_ = 0;
    // The challenger has to win clearly, since it may leave work to whoever uses the data next.
    challenger_leads_ = best_[true] < 0.875F * best_[false];
    // Trials then take about a hundredth of the time. One that was disturbed must not be the last, though.
    const float pieces_lost = timings_each * (best_[!challenger_leads_] / best_[challenger_leads_] - 1);
    pause_ = std::max(shortest_pause_, static_cast<unsigned>(std::clamp(100 * pieces_lost, 0.0F, 1000.0F)));
}

}  // namespace minimpi
