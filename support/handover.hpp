#pragma once

#include <cstddef>

#include "support/contest.hpp"

namespace minimpi {

/// Copies into memory that another core has read and will read again, in whichever of two ways is faster now.
///
/// Between cores that share a cache, ordinary stores are. Between distant ones each such store must first take its line
/// back from the reader, and stores that bypass the caches are up to three times faster.
class Handover {
public:
    /// Below this, there is nothing to gain or to measure.
    static constexpr std::size_t smallest = 2048;

    void copy(std::byte* to, const std::byte* from, std::size_t size);

    /// Whether it helps to fetch the next targets for writing. That is no use to stores that bypass the caches, and
    /// would make a trial unfair.
    bool gains_from_claimed_lines() const { return bypassing_.usual_way_stays_for(16); }

private:
    /// The first trial comes when the memory's first page faults are over.
    Contest bypassing_{64, 512};
};

}  // namespace minimpi
