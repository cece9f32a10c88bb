#include "collectives/collective.hpp"

#include <stdexcept>
#include <vector>

#include "collectives/algorithms.hpp"
#include "collectives/buffers.hpp"
#include "collectives/roomy.hpp"

namespace minimpi::collectives {
namespace {

/// Programs often give larger counts for receiving than are sent, which does no harm unless the data is combined.
Tolerance tolerance_of(Kind kind, bool across) {
    switch (kind) {
        case Kind::broadcast: return Tolerance::shorter;
        case Kind::gather:
        case Kind::gatherv:
        case Kind::scatter:
        case Kind::scatterv:
        case Kind::alltoallv:
        case Kind::neighbours: return Tolerance::shorter_or_empty;
        // Within one group, roomy.hpp sees to these two.
        case Kind::allgather: return across ? Tolerance::shorter : Tolerance::none;
        case Kind::alltoall: return across ? Tolerance::shorter_or_empty : Tolerance::none;
        default: return Tolerance::none;
    }
}

/// Runs a collective with a copy of what it sends, which it might otherwise overwrite too early.
template <class Start>
Task run_from_copy(Collective call, Start start) {
    const Scratch copy(call.send.size() + call.send_blocks.size());
    std::size_t end = 0;
    const auto set_aside = [&](const Buffer& data) {
        const Buffer place = copy.part(std::exchange(end, end + data.size()), data.size());
        datatypes::copy(data, place);
        return place;
    };
    std::vector<Buffer> blocks(call.send_blocks.number());
    for (int index = 0; index < std::ssize(blocks); ++index) blocks[index] = set_aside(call.send_blocks[index]);
    call.send_blocks = Blocks::listed(blocks);
    call.send = set_aside(call.send);
    call.overwrites_input = false;
    co_await start(call);
}

}  // namespace

bool depends_on_host(Kind kind, int ranks) {
    switch (kind) {
        case Kind::barrier:
        case Kind::broadcast:
        case Kind::allgather:
        case Kind::alltoall:
        case Kind::reduce:
        case Kind::allreduce:
        case Kind::reduce_scatter: return true;
        case Kind::gather:
        case Kind::scatter: return ranks > most_served_directly;
        default: return false;
    }
}

Task run(const Collective& call, const Team& team) {
    if (call.overwrites_input) return run_from_copy(call, [team](const Collective& copy) { return run(copy, team); });
    team.execution().tolerate(tolerance_of(call.kind, false));
    switch (call.kind) {
        case Kind::barrier: return barrier(team);
        case Kind::broadcast: return broadcast(team, call.receive, call.root);
        case Kind::gather: return gather(team, call.send, call.receive_blocks, call.root);
        case Kind::gatherv: return gather_directly(team, call.send, call.receive_blocks, call.root);
        case Kind::scatter: return scatter(team, call.send_blocks, call.receive, call.root);
        case Kind::scatterv: return scatter_directly(team, call.send_blocks, call.receive, call.root);
        case Kind::allgather: return roomy_allgather(team, call.send, call.receive_blocks);
        case Kind::alltoall: return roomy_alltoall(team, call.send_blocks, call.receive_blocks);
        case Kind::alltoallv: return alltoall_pairwise(team, call.send_blocks, call.receive_blocks);
        case Kind::neighbours:
            return exchange_with_neighbours(team, call.neighbours, call.send_blocks, call.receive_blocks);
        case Kind::reduce: return reduce(team, call.send, call.receive, call.reducer, call.root);
        case Kind::allreduce: return allreduce(team, call.send, call.receive, call.reducer);
        case Kind::reduce_scatter: return reduce_scatter(team, call.send_blocks, call.receive, call.reducer);
        case Kind::scan: return scan_by_recursive_doubling(team, call.send, call.receive, call.reducer);
        case Kind::exclusive_scan:
            return exclusive_scan_by_recursive_doubling(team, call.send, call.receive, call.reducer);
        case Kind::custom: return call.custom->run(team);
    }
    throw std::logic_error("no such collective");
}

Task run_across(const Collective& call, const Team& local, const Team& remote) {
    if (call.overwrites_input) {
        return run_from_copy(call, [local, remote](const Collective& copy) { return run_across(copy, local, remote); });
    }
    local.execution().tolerate(tolerance_of(call.kind, true));
    switch (call.kind) {
        case Kind::barrier: return barrier_across(local, remote);
        case Kind::broadcast: return broadcast_across(local, remote, call.receive, call.root);
        case Kind::gather:
        case Kind::gatherv: return gather_directly(remote, call.send, call.receive_blocks, call.root);
        case Kind::scatter:
        case Kind::scatterv: return scatter_directly(remote, call.send_blocks, call.receive, call.root);
        case Kind::allgather: return allgather_across(local, remote, call.send, call.receive_blocks);
        case Kind::alltoall:
        case Kind::alltoallv: return exchange_pairwise(local, remote, call.send_blocks, call.receive_blocks);
        case Kind::reduce: return reduce_across(local, remote, call.send, call.receive, call.reducer, call.root);
        case Kind::allreduce: return allreduce_across(local, remote, call.send, call.receive, call.reducer);
        case Kind::reduce_scatter:
            return reduce_scatter_across(local, remote, call.send_blocks, call.receive, call.reducer);
        default: throw std::logic_error("no such collective across an intercommunicator");
    }
}

}  // namespace minimpi::collectives
