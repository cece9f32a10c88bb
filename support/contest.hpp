#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace minimpi {

/// Finds out whether a challenger does some recurring work faster than the usual way, by timing both on the real work.
///
/// Processes and virtual cores move, and programs change their habits, so the trial is repeated: the more it has cost,
/// the later.
class Contest {
public:
    /// Both count pieces of work.
    constexpr Contest(unsigned before_first_trial, unsigned shortest_pause)
        : pause_(before_first_trial), shortest_pause_(shortest_pause) {}

    /// Counts one piece of work. If it is to be timed, `record` comes before the next.
    bool next_is_timed() {
        if (pause_ == 0) return true;
        --pause_;
        return false;
    }

    /// Who does the current piece.
    bool challengers_turn() const { return challenger_leads_ != (timings_ >= timings_each); }

    /// Whether that many pieces will be done the usual way, and none of them timed.
    bool usual_way_stays_for(unsigned pieces) const { return !challenger_leads_ && pause_ >= pieces; }

    void record(std::chrono::nanoseconds time, std::size_t bytes);

private:
    /// After a change of ways the first pieces find the caches set up for the other.
    static constexpr unsigned timings_each = 4;

    unsigned pause_;
    unsigned shortest_pause_;
    /// In the current trial, where the leader goes first.
    unsigned timings_ = 0;
    bool challenger_leads_ = false;
    /// The least nanoseconds per byte, of the usual way and of the challenger.
    std::array<float, 2> best_{};
};

}  // namespace minimpi
