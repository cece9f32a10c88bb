#include "libmpi/coll/shared_board.hpp"

#include <atomic>
#include <system_error>

namespace minimpi::coll {
namespace {

/// Follows the segment. Acquired and released, so that the last rank frees the memory after all use of it.
using Departures = std::atomic<int>;

std::size_t segment_region_size(int ranks) { return collectives::Segment::memory_size(ranks) + sizeof(Departures); }

}  // namespace

SharedArena::Offset MappedSegment::allocate(SharedArena& arena, int ranks, int ranks_on_host) {
    // Relaxed, here and below: the count is only a bound, which racing ranks may pass by one each.
    if (arena.tally().load(std::memory_order_relaxed) >= 32 + 2 * ranks_on_host) return 0;
    try {
        const SharedArena::Offset region = arena.allocate(segment_region_size(ranks));
        arena.tally().fetch_add(1, std::memory_order_relaxed);
        return region;
    } catch (const std::system_error&) {
        return 0;
    }
}

MappedSegment::MappedSegment(SharedArena& arena, SharedArena::Offset region, int ranks)
    : arena_(arena),
      region_(region),
      ranks_(ranks),
      memory_(arena.map(region, segment_region_size(ranks))),
      segment_(memory_.data(), ranks) {}

MappedSegment::~MappedSegment() {
    auto& departures = *reinterpret_cast<Departures*>(memory_.data() + collectives::Segment::memory_size(ranks_));
    if (departures.fetch_add(1, std::memory_order_acq_rel) + 1 == ranks_) {
        arena_.release(region_, segment_region_size(ranks_));
        arena_.tally().fetch_sub(1, std::memory_order_relaxed);
    }
}

}  // namespace minimpi::coll
