#include "libmpi/coll/collective_request.hpp"

#include "libmpi/coll/watch.hpp"
#include "libmpi/runtime/call.hpp"

namespace minimpi::coll {

MPI_Request CollectiveRequest::submit(std::unique_ptr<CollectiveRequest> request, Form form) {
    request->plan_.keep_layouts();
    request->identity_ = request->comm_->part<State>().enter(request->plan_, form);
    if (transfers_watched) compare_with_other_ranks(*request->comm_, request->plan_, request->identity_, nullptr);
    return Request::submit(std::move(request), form == Form::persistent ? Lifetime::persistent : Lifetime::once);
}

// Every start has the same context. That is safe, since a rank ends one before it begins the next, and messages keep
// order.
void CollectiveRequest::start() {
    if (transfers_watched) note_in_trace(*comm_, plan_, identity_);
    run_.emplace(*comm_, comm_->part<State>(), plan_, identity_).start(completion);
}

void CollectiveRequest::report(MPI_Status* status) {
    Request::report(status);
    if (run_) run_->check();
}

}  // namespace minimpi::coll
