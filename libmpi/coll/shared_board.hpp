#pragma once

#include "collectives/segment.hpp"
#include "support/shared_arena.hpp"

namespace minimpi::coll {

/// A segment in the host's arena. One rank allocates it, each maps it once, and the last to let go frees its memory.
class MappedSegment {
public:
    /// 0 if the host has 32 segments and two more for each of its ranks, or no room. The communicator then uses
    /// messages.
    static SharedArena::Offset allocate(SharedArena& arena, int ranks, int ranks_on_host);

    /// Throws std::system_error.
    MappedSegment(SharedArena& arena, SharedArena::Offset region, int ranks);
    MappedSegment(const MappedSegment&) = delete;
    ~MappedSegment();

    collectives::Segment& segment() { return segment_; }

private:
    SharedArena& arena_;
    SharedArena::Offset region_;
    int ranks_;
    Mapping memory_;
    collectives::Segment segment_;
};

}  // namespace minimpi::coll
