// What the two kinds of synchronisation have in common.

#include "libmpi/rma/epochs.hpp"

namespace minimpi::rma {

void Epochs::admit_slowly(int rank) {
    const Target& target = targets_[rank];
    if (target.permit == Permit::deferred) return acquire(rank);
    if (target.permit == Permit::requested)
        return comm_.engine().wait([&] { return target.permit != Permit::requested; });
    if (access_ == Access::start) fail(MPI_ERR_RMA_SYNC, "rank {} is not in the group given to MPI_Win_start", rank);
    fail(
        MPI_ERR_RMA_SYNC,
        "no access epoch to rank {} is open; call MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all first",
        rank);
}

void Epochs::require_none() const {
    require_no_access();
    require_no_exposure();
}

void Epochs::require_no_exposure() const {
    if (exposure_) fail(MPI_ERR_RMA_SYNC, "an exposure epoch is open; close it with MPI_Win_wait first");
}

void Epochs::require_no_access() const {
    const char* closer = nullptr;
    switch (access_) {
        case Access::none:
        case Access::after_fence: return;
        case Access::fence: closer = "MPI_Win_fence"; break;
        case Access::start: closer = "MPI_Win_complete"; break;
        case Access::lock: closer = "MPI_Win_unlock"; break;
        case Access::lock_all: closer = "MPI_Win_unlock_all"; break;
    }
    fail(MPI_ERR_RMA_SYNC, "an access epoch is open; close it with {} first", closer);
}

void Epochs::require_access(Access wanted, const char* opener) const {
    if (access_ != wanted) fail(MPI_ERR_RMA_SYNC, "no epoch has been opened with {}", opener);
}

void Epochs::finish_all(Where where) {
    if (!memory_.all_direct()) {
        for (int rank = 0; where == Where::target && rank < comm_.size(); ++rank) remote_.start_flush(rank);
        for (int rank = 0; rank < comm_.size(); ++rank) remote_.finish(rank);
    }
    complete_direct(where);
}

void Epochs::report_refusals() {
    if (memory_.flavor() == Flavor::dynamic) remote_.report_refusals();
}

void Epochs::poll_now() {
    comm_.engine().test([] { return false; });
}

}  // namespace minimpi::rma
