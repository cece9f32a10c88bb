#include "support/autotuning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace minimpi {

void Autotuner::record(std::chrono::nanoseconds time, std::size_t bytes) {
    paces_[takes_alternative()][timings_ % timings_each] =
        static_cast<float>(time.count() + 1) / static_cast<float>(bytes);
    if (++timings_ == 2 * timings_each) return end_trial();
    if (timings_ != timings_each || short_trials_ == most_short_trials_) return;
    if (std::abs(usual_pace(alternative_leads_) - leaders_pace_) > 0.2F * leaders_pace_) return;
    ++short_trials_;
    timings_ = 0;
    pause_ = pause_between_trials_;
}

// The median of the last three, since one may have been interrupted, or have had less to compete with.
float Autotuner::usual_pace(bool alternative) const {
    std::array<float, timings_each> paces = paces_[alternative];
    std::sort(paces.end() - 3, paces.end());
    return paces[timings_each - 2];
}

void Autotuner::end_trial() {
    // The alternative has to win clearly, since it may leave work to whoever uses the data next.
    const bool alternative_wins = usual_pace(true) < 0.875F * usual_pace(false);
    const bool same_leader = std::exchange(alternative_leads_, alternative_wins) == alternative_wins;
    most_short_trials_ = same_leader ? std::min(2 * most_short_trials_ + 1, 7U) : 0;
    short_trials_ = timings_ = 0;
    leaders_pace_ = usual_pace(alternative_leads_);

    // Whole trials alone would take about a hundredth of the time. One that was disturbed must not be the last, though.
    float spent = 0;
    for (const auto& paces : paces_) spent += std::reduce(paces.begin(), paces.end());
    const float pieces_lost = spent / leaders_pace_ - 2 * timings_each;
    pause_between_trials_ =
        std::max(shortest_pause_, static_cast<unsigned>(std::clamp(100 * pieces_lost, 0.0F, 1000.0F)));
    pause_ = pause_between_trials_;
}

void StoreSelector::copy(std::byte* to, const std::byte* from, std::size_t size) {
    if (size < smallest) return copy_bytes(to, from, size);
    copy_parts(size, [&](Copy way) { way(to, from, size); });
}

}  // namespace minimpi
