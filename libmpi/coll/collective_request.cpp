#include "libmpi/coll/collective_request.hpp"

#include "libmpi/coll/explain.hpp"
#include "libmpi/runtime/call.hpp"

namespace minimpi::coll {

MPI_Request CollectiveRequest::submit(std::unique_ptr<CollectiveRequest> request, Form form) {
    request->plan_.keep_layouts();
    request->identity_ = request->comm_->part<State>().enter(request->plan_, form);
    if (const Observers& observers = request->comm_->observers(); observers.want_traffic()) {
        observers.notify(&Observer::on_collective_made, call_of(*request->comm_, request->plan_, request->identity_),
                         nullptr);
    }
    return Request::submit(std::move(request), form == Form::persistent ? Lifetime::persistent : Lifetime::once);
}

// Every start has the same context. That is safe, since a rank ends one before it begins the next, and messages keep
// order.
void CollectiveRequest::start() {
    if (const Observers& observers = comm_->observers(); observers.want_traffic()) {
        observers.notify(&Observer::on_collective_start, call_of(*comm_, plan_, identity_));
    }
    run_.emplace(*comm_, comm_->part<State>(), plan_, identity_).start(completion);
}

void CollectiveRequest::report(MPI_Status* status) {
    Request::report(status);
    if (run_) run_->check();
}

}  // namespace minimpi::coll
