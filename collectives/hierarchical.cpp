// Collectives over several hosts, in which only each host's leader uses the network. Each costs the same collective
// among the leaders, and one or two within a host.
#include <vector>

#include "collectives/algorithms.hpp"
#include "collectives/buffers.hpp"

namespace minimpi::collectives {

// Two barriers on the host, and one among the leaders.
Task barrier_through_leaders(Team team) {
    const Team host = team.host();
    co_await barrier(host);
    if (host.rank() == 0) co_await barrier(team.leaders());
    co_await barrier(host);
}

// One broadcast among the leaders and one on each host.
Task broadcast_through_leaders(Team team, Buffer data, int root) {
    const Placement& placement = team.placement();
    const Team host = team.host();
    const int roots_host = placement.host_of(root);
    const int source = placement.host_of(team.rank()) == roots_host ? placement.rank_on_host(root) : 0;
    // The network is slowest, so a leader turns to it as soon as it has the data.
    if (source != 0) {
        co_await broadcast(host, data, source);
        if (host.rank() == 0) co_await pass_on_broadcast(team.leaders(), data, roots_host);
    } else {
        if (host.rank() == 0) co_await broadcast(team.leaders(), data, roots_host);
        if (team.rank() == root) co_await broadcast(host, data, 0);
        if (team.rank() != root) co_await pass_on_broadcast(host, data, 0);
    }
}

// A gather on the host, an allgather among the leaders, and a broadcast on the host.
Task allgather_through_leaders(Team team, Blocks all) {
    const Placement& placement = team.placement();
    const Team host = team.host();

    // The blocks are packed host by host, so that a host's make one block among the leaders.
    const Scratch packed(all.size());
    std::vector<Buffer> of_hosts;
    std::vector<Buffer> of_local_ranks;
    std::size_t offset = 0;
    for (int number = 0; number < placement.hosts(); ++number) {
        const std::size_t start = offset;
        for (const int rank : placement.ranks_on(number)) {
            if (number == placement.host_of(team.rank()))
                of_local_ranks.push_back(packed.part(offset, all[rank].size()));
            offset += all[rank].size();
        }
        of_hosts.push_back(packed.part(start, offset - start));
    }

    co_await gather_directly(host, all[team.rank()], Blocks::listed(of_local_ranks), 0);
    if (host.rank() == 0) co_await allgather(team.leaders(), Blocks::listed(of_hosts));
    co_await broadcast(host, packed.buffer(), 0);
    if (team.execution().fault()) co_return;

    offset = 0;
    for (int number = 0; number < placement.hosts(); ++number) {
        for (const int rank : placement.ranks_on(number)) {
            all.unpack(packed.data() + offset, rank, 1);
            offset += all[rank].size();
        }
    }
}

// A reduce on the host and one among the leaders; a + n b more unless the root is a leader.
Task reduce_through_leaders(Team team, Buffer in, Buffer out, Reducer reducer, int root) {
    const Team host = team.host();
    const int roots_host = team.placement().host_of(root);
    const int roots_leader = team.placement().leaders()[roots_host];
    const Scratch scratch(in, host.rank() == 0 && team.rank() != root);
    const Buffer partial = team.rank() == root ? out : scratch.buffer();

    co_await reduce(host, in, partial, reducer, 0);
    if (host.rank() == 0) co_await reduce(team.leaders(), partial, partial, reducer, roots_host);
    if (root == roots_leader) co_return;
    if (team.rank() == roots_leader) co_await team.send_and_wait(partial, root);
    if (team.rank() == root) co_await team.receive_and_wait(out, roots_leader);
}

// A reduce on the host, an allreduce among the leaders, and a broadcast on the host.
Task allreduce_through_leaders(Team team, Buffer in, Buffer out, Reducer reducer) {
    const Team host = team.host();
    co_await reduce(host, in, out, reducer, 0);
    if (host.rank() == 0) co_await allreduce(team.leaders(), out, out, reducer);
    co_await broadcast(host, out, 0);
}

}  // namespace minimpi::collectives
