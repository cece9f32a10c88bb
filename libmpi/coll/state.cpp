#include "libmpi/coll/state.hpp"

#include <algorithm>

namespace minimpi::coll {
namespace {

std::unique_ptr<collectives::Placement> placement_of(const Group& group) {
    const Process& process = group.process();
    std::vector<std::uint64_t> hosts;
    hosts.reserve(group.size());
    for (const ProcessName member : group.members()) hosts.push_back(process.host_of(member));
    if (std::ranges::count(hosts, hosts.front()) == group.size()) return nullptr;
    return std::make_unique<collectives::Placement>(hosts);
}

bool all_share_memory(const Communicator& comm, const collectives::Team& local_ranks) {
    for (int rank = 1; rank < local_ranks.size(); ++rank) {
        if (!comm.process().shares_memory_with(comm.local_group().members()[local_ranks.address(rank)])) return false;
    }
    return true;
}

}  // namespace

State::State(Communicator& comm) : comm_(comm), placement_(placement_of(comm.local_group())) {
    // A rooted collective across an intercommunicator leaves ranks out, so its groups cannot keep a segment in step.
    if (comm.inter()) blocking_.host_ = nonblocking_.host_ = collectives::Host{};
}

const Identity& State::enter(const Plan& plan, Form form) {
    const Reach reach = comm_.inter() ? plan.reach : Reach::local_group;
    const auto counted =
        comm_.inter() && reach == Reach::local_group ? &Series::latest_within_group_ : &Series::latest_;
    Identity& latest = series(form).*counted;
    latest = {.sequence = latest.sequence + 1,
              .others = ((is_blocking(form) ? nonblocking_ : blocking_).*counted).sequence,
              .kind = plan.kind,
              .custom_name = plan.custom ? plan.custom->name() : nullptr,
              .form = form,
              .reach = reach,
              .operation = plan.operation,
              .root = plan.root == collectives::nobody ? comm_.rank() : plan.root};
    comm_.collectives_begun = position_after(blocking_.latest_.sequence, nonblocking_.latest_.sequence);
    return latest;
}

collectives::Task Series::agree_on_host(const Communicator& comm, collectives::Team local_ranks) {
    struct Terms {
        SharedArena::Offset segment;
        std::uint64_t oversubscribed;
    };
    Terms terms{};
    Process& process = comm.process();
    if (local_ranks.rank() == 0 && local_ranks.size() > 1) {
        terms.segment = all_share_memory(comm, local_ranks)
                            ? MappedSegment::allocate(*process.arena(), local_ranks.size(), process.ranks_on_host())
                            : 0;
        terms.oversubscribed = process.crowded() ? 1 : 0;
    }
    co_await collectives::broadcast_by_wide_tree(local_ranks, datatypes::raw_buffer(bytes_of(terms)), 0);
    try {
        if (terms.segment != 0)
            segment_ = std::make_unique<MappedSegment>(*process.arena(), terms.segment, local_ranks.size());
    } catch (const std::exception& error) {
        process.give_up(error);  // The others would wait on the segment for ever.
    }
    host_ = {segment_ ? &segment_->segment() : nullptr, terms.oversubscribed != 0};
}

}  // namespace minimpi::coll
