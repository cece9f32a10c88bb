// Synchronisation by the origin alone.

#include "libmpi/rma/epochs.hpp"
#include "support/cpu.hpp"

namespace minimpi::rma {

void Epochs::lock(int rank, LockType type, bool unchecked) {
    if (access_ != Access::lock) require_no_access();
    Target& target = targets_[rank];
    if (target.permit != Permit::none) fail(MPI_ERR_RMA_SYNC, "this process has locked rank {} already", rank);
    access_ = Access::lock;
    ++locks_;
    target = {Permit::given, type};
    if (!unchecked) acquire(rank);
}

void Epochs::lock_all(bool unchecked) {
    require_no_access();
    access_ = Access::lock_all;
    targets_.assign(targets_.size(), {unchecked ? Permit::given : Permit::deferred, LockType::shared});
    // Loads and stores may follow, which give no chance to take a lock later.
    for (int rank = 0; rank < comm_.size(); ++rank) {
        if (targets_[rank].permit == Permit::deferred && memory_.segment(rank).direct()) acquire(rank);
    }
}

void Epochs::acquire(int rank) {
    Target& target = targets_[rank];
    target.permit = Permit::requested;
    engine::Completion granted;
    // The lock does not record its holders, so any rank may be the one to release it.
    const auto explain = [&](Needs& needs) {
        needs.calls(Needs::Of::any, comm_.local_group().members(),
                    text("{} lock on rank {} of the window",
                         target.lock_type == LockType::shared ? "a shared" : "an exclusive", rank));
    };
    if (!memory_.segment(rank).direct()) {
        remote_.start_lock(rank, target.lock_type, granted);
        comm_.engine().wait(granted, explain);
    } else if (LockAttempt attempt = memory_.attempt_lock(rank, target.lock_type); !attempt.holds()) {
        comm_.engine().start(attempt, granted);
        comm_.engine().wait(granted, explain);
    }
    target.permit = Permit::locked;
}

void Epochs::unlock(int rank) {
    require_access(Access::lock, "MPI_Win_lock");
    require_locked(rank);
    memory_fence();
    start_release(rank);
    if (!remote_.finish(rank)) poll();
    targets_[rank].permit = Permit::none;
    if (--locks_ == 0) access_ = Access::none;
    remote_.report_refusal(rank);
}

void Epochs::unlock_all() {
    require_access(Access::lock_all, "MPI_Win_lock_all");
    memory_fence();
    for (int rank = 0; rank < comm_.size(); ++rank) start_release(rank);
    finish_all(Where::origin);
    targets_.assign(targets_.size(), {});
    access_ = Access::none;
    poll();
    report_refusals();
}

void Epochs::start_release(int rank) {
    const Target& target = targets_[rank];
    if (target.permit != Permit::locked) return remote_.start_flush(rank);
    if (!memory_.segment(rank).direct()) return remote_.start_unlock(rank, target.lock_type);
    // Those who wait get their chance before this process can lock again.
    if (memory_.unlock(rank, target.lock_type)) poll_now();
}

void Epochs::flush_remote(int rank, Where where) {
    if (where == Where::target) remote_.start_flush(rank);
    if (!remote_.finish(rank)) poll();
    remote_.report_refusal(rank);
}

void Epochs::flush_all(Where where) {
    if (access_ != Access::lock) require_access(Access::lock_all, "MPI_Win_lock or MPI_Win_lock_all");
    finish_all(where);
    poll();
    report_refusals();
}

void Epochs::sync() {
    poll();
    memory_fence();
}

}  // namespace minimpi::rma
