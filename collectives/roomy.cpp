#include "collectives/roomy.hpp"

#include "collectives/algorithms.hpp"

namespace minimpi::collectives {
namespace {

/// Returns whether the ranks, which all have a fault or none, try again with blocks of any size.
bool start_over(Execution& execution) {
    if (!execution.fault() || execution.fault()->kind == Fault::Kind::call) return false;
    execution.forget_fault();
    execution.tolerate(Tolerance::shorter_or_empty);
    return true;
}

/// Whether this rank's counts for the others are not theirs, which they need not have noticed.
bool has_own_counts(const Team& team, const Blocks& all) {
    const std::optional<Fault>& fault = team.execution().fault();
    return all.is_listed() && fault && fault->kind == Fault::Kind::size && fault->sent > 0 &&
           fault->peer != team.address(team.rank());
}

/// A blocking call has ended by the time it has its task, and then needs no coroutine to await that.
bool has_succeeded(const Task& attempt, const Team& team) { return attempt.done() && !team.execution().fault(); }

Task conclude_allgather(Task attempt, Team team, Buffer mine, Blocks all) {
    co_await attempt;
    if (!has_own_counts(team, all) && start_over(team.execution())) {
        for (int step = 1; step < team.size(); ++step) {
            co_await team.exchange(mine, team.after(step), all[team.after(-step)], team.after(-step));
        }
    }
    team.check_size(team.rank(), mine.size(), all[team.rank()]);
}

Task conclude_alltoall(Task attempt, Team team, Blocks out, Blocks in) {
    co_await attempt;
    if (start_over(team.execution())) co_await alltoall_pairwise(team, out, in);
}

}  // namespace

Task roomy_allgather(const Team& team, const Buffer& mine, const Blocks& all) {
    const Buffer room = all[team.rank()];
    // A fault would not reach all ranks if they expect nothing from this one, so that waits until the end.
    if (room.size() > 0) team.copy(mine, room);
    Task attempt = allgather(team, all);
    if (has_succeeded(attempt, team) && room.size() > 0) return attempt;
    return conclude_allgather(std::move(attempt), team, mine, all);
}

Task roomy_alltoall(const Team& team, const Blocks& out, const Blocks& in) {
    const std::size_t block = out[0].size();
    if (block == 0) return {};
    const Alltoall algorithm = choose_alltoall(team, block);
    if (algorithm == alltoall_pairwise) {
        team.execution().tolerate(Tolerance::shorter_or_empty);
        return algorithm(team, out, in);
    }
    Task attempt = algorithm(team, out, in);
    if (has_succeeded(attempt, team)) return attempt;
    return conclude_alltoall(std::move(attempt), team, out, in);
}

}  // namespace minimpi::collectives
