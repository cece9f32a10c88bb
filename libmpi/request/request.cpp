#include "libmpi/request/request.hpp"

#include "libmpi/request/status.hpp"

namespace minimpi {
namespace {

struct FreedRequest final : engine::Continuation, pool::Pooled {
    explicit FreedRequest(Request* freed) : request(freed) {}
    void resume() override;

    std::unique_ptr<Request> request;
    Link<FreedRequest> link;
};

using FreedRequests = List<FreedRequest, &FreedRequest::link>;
constinit FreedRequests freed_requests;

void FreedRequest::resume() {
    freed_requests.remove(*this);
    delete this;
}

}  // namespace

void Request::abandon() {
    auto* freed = new FreedRequest(this);
    freed_requests.push_back(*freed);
    completion.then = freed;
}

const Request* Request::find_freed(const void* object) {
    for (const FreedRequest* freed = freed_requests.front(); freed; freed = FreedRequests::after(*freed)) {
        if (freed->request->error_route().handle == object) return freed->request.get();
    }
    return nullptr;
}

void Request::report(MPI_Status* status) { status::fill_empty(status); }

void Request::cancel(engine::Engine& /*engine*/) {
    fail(MPI_ERR_REQUEST, "request is of a kind that cannot be cancelled");
}

}  // namespace minimpi
