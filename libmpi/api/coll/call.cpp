#include "libmpi/api/coll/call.hpp"

#include "libmpi/api/objects.hpp"
#include "libmpi/coll/collective_request.hpp"

namespace minimpi::api {

int CollectiveCall::operator()(Kind kind, Describe describe) const {
    return guard(site_, comm_, [&] {
        Communicator& comm = communicator(comm_);
        if (form_ != coll::Form::blocking) return make_request(comm, kind, describe);
        Plan plan;
        plan.kind = kind;
        describe(comm, plan);
        coll::perform(comm, plan, form_);
    });
}

void CollectiveCall::make_request(Communicator& comm, Kind kind, Describe describe) const {
    MPI_Request& handle = output(request_, "request");
    hints(info_);
    auto request = std::make_unique<coll::CollectiveRequest>(comm);
    request->plan().kind = kind;
    describe(comm, request->plan());
    handle = coll::CollectiveRequest::submit(std::move(request), form_);
}

Role take_root(const Communicator& comm, int root, Plan& plan) {
    if (comm.inter() && root == MPI_PROC_NULL) {
        plan.idle = true;
        return {.root = false, .member = false};
    }
    if (comm.inter() && root == MPI_ROOT) {
        plan.root = collectives::nobody;
        return {.root = true, .member = false};
    }
    plan.root = rank_in(comm.remote_group(), root, "root", MPI_ERR_ROOT);
    return {.root = !comm.inter() && root == comm.rank(), .member = true};
}

}  // namespace minimpi::api
