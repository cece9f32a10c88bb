#include "support/autotuning.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace minimpi {

void Autotuner::record(std::chrono::nanoseconds time, std::size_t bytes) {
    paces_[takes_alternative()][timings_ % timings_each] =
        static_cast<float>(time.count() + 1) / static_cast<float>(bytes);
    if (++timings_ == 2 * timings_each) return end_trial();
    if (timings_ != timings_each || until_trial_ == 0) return;
    const float change = usual_pace(alternative_leads_) / leaders_pace_;
    if (change > 1.3F || change < 1 / 1.3F) return;
    timings_ = 0;
    pause_ = std::min(between_checks_, until_trial_);
    until_trial_ -= pause_;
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
    timings_ = 0;
    leaders_pace_ = usual_pace(alternative_leads_);

    // One trial for each such span would take a hundredth of the time. A disturbed one must not be the last, though.
    float spent = 0;
    for (const auto& paces : paces_) spent += std::reduce(paces.begin(), paces.end());
    const float pieces_lost = spent / leaders_pace_ - 2 * timings_each;
    const unsigned span =
        std::max(shortest_pause_, static_cast<unsigned>(std::clamp(100 * pieces_lost, 0.0F, 1000.0F)));
    // Where the pace changes and the leader does not, frequent checks would only bring on more trials.
    const bool false_alarm = same_leader && until_trial_ > 0;
    pause_ = between_checks_ = false_alarm ? span : shortest_pause_;
    until_trial_ = (same_leader ? 4 : 1) * span - pause_;
}

void StoreSelector::copy(std::byte* to, const std::byte* from, std::size_t size) {
    if (size < smallest) return copy_bytes(to, from, size);
    // Pauses are counted in pieces, so those must not grow with the frames.
    constexpr std::size_t longest_piece = 32 * KiB;
    while (size > 0) {
        // In one go if possible, since non-temporal stores end with a fence.
        if (tuner_.skips((size + longest_piece - smallest) / longest_piece)) return current_way()(to, from, size);
        const std::size_t misalignment = reinterpret_cast<std::uintptr_t>(to) % cache_line;
        const std::size_t piece = size < longest_piece + smallest ? size : longest_piece - misalignment;
        copy_parts(piece, [&](Copy way) { way(to, from, piece); });
        to += piece;
        from += piece;
        size -= piece;
    }
}

}  // namespace minimpi
