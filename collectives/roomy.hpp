// Allgather and all-to-all for blocks that may be shorter than their room, which the standard forbids and programs do.
//
// The fast algorithms pack the blocks of many ranks together, so they need one size. Where sizes differ they end with a
// fault on every rank, since each depends on all. The ranks then start over, and send each block as a message of its
// own. So a correct program pays nothing for this.
#pragma once

#include "collectives/selection.hpp"

namespace minimpi::collectives {

Task roomy_allgather(const Team& team, const Buffer& mine, const Blocks& all);
Task roomy_alltoall(const Team& team, const Blocks& out, const Blocks& in);

}  // namespace minimpi::collectives
