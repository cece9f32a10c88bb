// The collectives within one team. Each picks an algorithm from its table, by facts on which all ranks agree.
//
// Arguments mean what they do in MPI. A call is in place if its input and output are the `same`. What only the root
// has is ignored elsewhere.
#pragma once

#include "collectives/blocks.hpp"
#include "collectives/reducer.hpp"
#include "collectives/task.hpp"
#include "collectives/team.hpp"

namespace minimpi::collectives {

Task barrier(const Team& team);
Task broadcast(const Team& team, const Buffer& data, int root);

/// Up to this many ranks, the root of a gather or scatter always deals with each itself.
inline constexpr int most_served_directly = 64;

/// For blocks of one size. They spread no faults.
Task gather(const Team& team, const Buffer& mine, const Blocks& all, int root);
Task scatter(const Team& team, const Blocks& all, const Buffer& mine, int root);

/// For blocks of one size. Unless it is pairwise, a fault leaves the other ranks' blocks of `in` as they were.
Task alltoall(const Team& team, const Blocks& out, const Blocks& in);

/// The algorithm that `alltoall` takes for blocks that are not empty.
using Alltoall = Task (*)(Team team, Blocks out, Blocks in);
Alltoall choose_alltoall(const Team& team, std::size_t block);

/// This rank's block is in its place already. After a fault, each other block is right or as it was.
Task allgather(const Team& team, const Blocks& all);

Task reduce(const Team& team, const Buffer& in, const Buffer& out, const Reducer& reducer, int root);
Task allreduce(const Team& team, const Buffer& in, const Buffer& out, const Reducer& reducer);

/// The blocks lie one behind the other. In place, `out` starts where the first of them does.
Task reduce_scatter(const Team& team, const Blocks& in, const Buffer& out, const Reducer& reducer);

}  // namespace minimpi::collectives
