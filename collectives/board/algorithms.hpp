// Algorithms for teams that have a Board. Their parameters are those in selection.hpp; reductions need a kernel.
//
// Costs are for p ranks and n bytes. A wait takes w: a cache line's way between cores or, when ranks outnumber those, a
// turn of all ranks. Copying n bytes takes n b, and combining them n c.
#pragma once

#include "collectives/selection.hpp"

namespace minimpi::collectives {

Task barrier_on_board(Team team);
Task barrier_through_root_on_board(Team team);

Task broadcast_on_board(Team team, Buffer data, int root);
Task allgather_on_board(Team team, Blocks all);
/// For at most as many ranks as a tray has bytes.
Task alltoall_on_board(Team team, Blocks out, Blocks in);

Task reduce_at_root_on_board(Team team, Buffer in, Buffer out, Reducer reducer, int root);
/// For at least two ranks. `root` may be `everyone`.
Task reduce_by_ring_on_board(Team team, Buffer in, Buffer out, Reducer reducer, int root);
Task allreduce_by_ring_on_board(Team team, Buffer in, Buffer out, Reducer reducer);
/// For at least two ranks, and data that fits a tray.
Task allreduce_everywhere_on_board(Team team, Buffer in, Buffer out, Reducer reducer);

}  // namespace minimpi::collectives
