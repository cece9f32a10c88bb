// Here n is the size of all blocks together.
#include "collectives/messages/algorithms.hpp"
#include "collectives/scratch.hpp"

namespace minimpi::collectives {

// log2(p) a + n b. A rank collects the blocks from its own on, and doubles their number in each round.
Task allgather_by_bruck(Team team, Blocks all) {
    const Scratch packed(all.size());
    all.pack(team.rank(), 1, packed.data());
    for (int have = 1; have < team.size(); have *= 2) {
        const int count = std::min(have, team.size() - have);
        const Buffer first = packed.part(0, all.size(team.rank(), count));
        const Buffer next = packed.part(all.size(team.rank(), have), all.size(team.after(have), count));
        co_await team.exchange(first, team.after(-have), next, team.after(have));
    }
    if (team.execution().fault()) co_return;
    all.unpack(packed.data() + all[team.rank()].size(), team.rank() + 1, team.size() - 1);
}

// (p - 1) a + n b, with no copy.
Task allgather_by_ring(Team team, Blocks all) {
    for (int step = 0; step < team.size() - 1; ++step) {
        co_await team.exchange(all[team.after(-step)], team.after(1), all[team.after(-step - 1)], team.after(-1));
    }
}

// A gather and a broadcast, so one wait for all ranks but the root.
Task allgather_through_root(Team team, Blocks all) {
    co_await gather_directly(team, all[team.rank()], all, 0);
    const Scratch packed(all.size());
    if (team.rank() == 0) all.pack(0, all.number(), packed.data());
    co_await broadcast(team, packed.buffer(), 0);
    if (team.rank() != 0 && !team.execution().fault()) all.unpack(packed.data(), 0, all.number());
}

}  // namespace minimpi::collectives
