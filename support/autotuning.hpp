// Choices about copying that are made by timing the real traffic.
//
// Their answers depend on whether the two cores share a cache, which the scheduler or a hypervisor may change at any
// time. Between the core complexes of an AMD EPYC, a ping-pong of 64 KiB takes 1.7 times as long with ordinary stores
// as with non-temporal ones, and within one complex an all-to-all takes half as long.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>

#include "support/bytes.hpp"
#include "support/copy.hpp"
#include "support/cpu.hpp"

namespace minimpi {

/// Finds out whether an alternative does some recurring work faster than the default way, by timing both. The trial is
/// repeated: the more it has cost, the later. In between it checks the leader alone, and goes on to the other way if
/// the pace has changed.
class Autotuner {
public:
    /// Both count pieces of work.
    constexpr Autotuner(unsigned before_first_trial, unsigned shortest_pause)
        : pause_(before_first_trial), shortest_pause_(shortest_pause) {}

    /// Counts one piece of work. If it is to be timed, `record` comes before the next.
    bool next_is_timed() {
        if (pause_ == 0) return true;
        --pause_;
        return false;
    }

    /// Counts that many pieces, unless one of them is to be timed.
    bool skips(std::size_t pieces) {
        if (pause_ < pieces) return false;
        pause_ -= static_cast<unsigned>(pieces);
        return true;
    }

    /// How the current piece is to be done.
    bool takes_alternative() const { return alternative_leads_ != (timings_ >= timings_each); }

    /// Whether that many pieces will be done the default way, and none of them timed.
    bool default_stays_for(unsigned pieces) const { return !alternative_leads_ && pause_ >= pieces; }

    void record(std::chrono::nanoseconds time, std::size_t bytes);

private:
    /// After a change of ways the first pieces find the caches set up for the other.
    static constexpr unsigned timings_each = 6;

    /// Of the way that has just had its timings.
    float usual_pace(bool alternative) const;
    void end_trial();

    unsigned pause_;
    unsigned shortest_pause_;
    /// In the current trial, where the leader goes first.
    unsigned timings_ = 0;
    bool alternative_leads_ = false;
    /// As of the last trial.
    float leaders_pace_ = 0;
    unsigned between_checks_ = 0;
    /// Pieces, from the next check on.
    unsigned until_trial_ = 0;
    /// Nanoseconds per byte in the current trial, of the default and of the alternative.
    std::array<std::array<float, timings_each>, 2> paces_{};
};

/// A writer's choice between ordinary and non-temporal stores into shared memory. Between distant cores, each ordinary
/// store must first take its line back from the reader.
class StoreSelector {
public:
    /// Below this, there is nothing to gain or to measure.
    static constexpr std::size_t smallest = 2048;

    using Copy = void (*)(std::byte* to, const std::byte* from, std::size_t size);

    /// The first trial should come when the memory's page faults are over.
    explicit constexpr StoreSelector(Autotuner tuner) : tuner_(tuner) {}

    void copy(std::byte* to, const std::byte* from, std::size_t size);

    /// One piece of work: `work(Copy)` copies `size` bytes in all, and at least `smallest` at a time.
    void copy_parts(std::size_t size, auto work) {
        const Copy way = current_way();
        if (!tuner_.next_is_timed()) return work(way);
        const auto start = std::chrono::steady_clock::now();
        work(way);
        // So that the time includes the stores.
        memory_fence();
        tuner_.record(std::chrono::steady_clock::now() - start, size);
    }

    /// Whether it helps to fetch the next targets for writing. That is no use to non-temporal stores, and would make a
    /// trial unfair.
    bool gains_from_claimed_lines() const { return tuner_.default_stays_for(16); }

private:
    Copy current_way() const { return tuner_.takes_alternative() ? copy_past_caches : copy_long; }

    Autotuner tuner_;
};

}  // namespace minimpi
