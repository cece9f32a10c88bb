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

std::size_t agreed_size(const Plan& plan) {
    switch (plan.kind) {
        case Kind::gather: return plan.root == collectives::nobody ? plan.receive_blocks[0].size() : plan.send.size();
        case Kind::scatter: return plan.root == collectives::nobody ? plan.send_blocks[0].size() : plan.receive.size();
        case Kind::alltoall: return plan.send_blocks[0].size();
        case Kind::broadcast:
        case Kind::reduce:
        case Kind::allreduce:
        case Kind::scan:
        case Kind::exclusive_scan: return std::max(plan.send.size(), plan.receive.size());
        default: return 0;
    }
}

bool all_share_memory(const Communicator& comm, const collectives::Team& mates) {
    for (int rank = 1; rank < mates.size(); ++rank) {
        if (!comm.process().shares_memory_with(comm.local_group().members()[mates.address(rank)])) return false;
    }
    return true;
}

}  // namespace

State::State(Communicator& comm) : comm_(comm), placement_(placement_of(comm.local_group())) {
    // A rooted collective across an intercommunicator leaves ranks out, so its groups cannot keep a board in step.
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
              .root = plan.root == collectives::nobody ? comm_.rank() : plan.root,
              .bytes = agreed_size(plan)};
    comm_.collectives_begun = position_after(blocking_.latest_.sequence, nonblocking_.latest_.sequence);
    return latest;
}

collectives::Task Series::agree_on_host(const Communicator& comm, collectives::Team mates) {
    struct Terms {
        SharedArena::Offset board;
        std::uint64_t crowded;
    };
    Terms terms{};
    Process& process = comm.process();
    if (mates.rank() == 0 && mates.size() > 1) {
        terms.board = all_share_memory(comm, mates)
                          ? SharedBoard::allocate(*process.arena(), mates.size(), process.ranks_on_host())
                          : 0;
        terms.crowded = process.crowded() ? 1 : 0;
    }
    co_await collectives::broadcast_by_wide_tree(mates, datatypes::raw_buffer(bytes_of(terms)), 0);
    try {
        if (terms.board != 0) board_ = std::make_unique<SharedBoard>(*process.arena(), terms.board, mates.size());
    } catch (const std::exception& error) {
        process.give_up(error);  // The others would wait at the board for ever.
    }
    host_ = {board_ ? &board_->board() : nullptr, terms.crowded != 0};
}

}  // namespace minimpi::coll
