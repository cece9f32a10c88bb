// Synchronisation in which the target takes part.

#include "libmpi/coll/internal.hpp"
#include "libmpi/rma/epochs.hpp"
#include "support/cpu.hpp"

namespace minimpi::rma {

void Epochs::fence(bool last) {
    if (access_ != Access::fence) require_no_access();
    require_no_exposure();
    finish_all(Where::target);
    // Also where nothing precedes: no operation may reach a target that has not got this far.
    coll::barrier(comm_);
    access_ = last ? Access::none : Access::after_fence;
    report_refusals();
}

void Epochs::post(const Group& origins, bool unchecked) {
    if (access_ == Access::fence) require_no_access();
    require_no_exposure();
    const std::vector<int> ranks = ranks_of(origins);
    exposure_.emplace(mail_, comm_.local_group(), Notice::completed, ranks);
    memory_fence();
    if (!unchecked) send_notice(mail_, Notice::posted, ranks);
}

void Epochs::start(const Group& targets, bool unchecked) {
    require_no_access();
    started_ = ranks_of(targets);
    access_ = Access::start;
    if (!unchecked) {
        const ExpectedNotices posts(mail_, comm_.local_group(), Notice::posted, started_);
        comm_.engine().wait([&] { return posts.arrived(); }, [&](Needs& needs) { posts.explain(needs); });
    }
    for (const int rank : started_) targets_[rank].permit = Permit::given;
}

void Epochs::complete() {
    require_access(Access::start, "MPI_Win_start");
    const std::vector<int> ranks = std::exchange(started_, {});
    for (const int rank : ranks) remote_.start_flush(rank);
    for (const int rank : ranks) {
        remote_.finish(rank);
        targets_[rank].permit = Permit::none;
    }
    memory_fence();
    send_notice(mail_, Notice::completed, ranks);
    access_ = Access::none;
    report_refusals();
}

void Epochs::wait() {
    require_exposure();
    comm_.engine().wait([&] { return exposure_->arrived(); }, [&](Needs& needs) { exposure_->explain(needs); });
    exposure_.reset();
}

bool Epochs::test() {
    require_exposure();
    const bool over =
        comm_.engine().test([&] { return exposure_->arrived(); }, [&](Needs& needs) { exposure_->explain(needs); });
    if (over) exposure_.reset();
    return over;
}

void Epochs::require_exposure() const {
    if (!exposure_) fail(MPI_ERR_RMA_SYNC, "no epoch has been opened with MPI_Win_post");
}

std::vector<int> Epochs::ranks_of(const Group& group) const {
    std::vector<int> ranks;
    ranks.reserve(group.size());
    for (const ProcessName& member : group.members()) {
        const int rank = comm_.local_group().rank_of(member);
        if (rank == MPI_UNDEFINED) fail(MPI_ERR_GROUP, "rank {} of group has no part in the window", ranks.size());
        ranks.push_back(rank);
    }
    return ranks;
}

}  // namespace minimpi::rma
