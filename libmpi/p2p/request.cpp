#include "libmpi/p2p/request.hpp"

#include "libmpi/core/lock.hpp"

namespace minimpi {
namespace {

struct FreedRequest final : engine::Continuation, pool::Pooled {
    explicit FreedRequest(Request* freed) : request(freed) {}
    void resume() override;

    std::unique_ptr<Request> request;
    ListNode<FreedRequest> link;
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

namespace {

template <class Function, class... Args>
void call_users_request_function(const char* name, Function* function, Args... arguments) {
    if (!function) return;
    const int code = (Unlocked(), function(arguments...));
    if (code == MPI_SUCCESS) return;
    throw RoutedError(Error(code, text("the {} function of a generalized request returned {}", name, code)), {});
}

}  // namespace

void GeneralizedRequest::declare_complete() {
    if (complete()) fail(MPI_ERR_REQUEST, "request is complete already");
    --completion.pending;
    if (freed_) Request::free();
}

void GeneralizedRequest::free() {
    freed_ = true;
    if (complete()) Request::free();
}

void GeneralizedRequest::cancel(engine::Engine& /*engine*/) {
    call_users_request_function("cancel", callbacks_.cancel, callbacks_.state, complete() ? 1 : 0);
}

void GeneralizedRequest::report(MPI_Status* status) {
    MPI_Status filled{};
    status::fill_empty(&filled);
    call_users_request_function("query", callbacks_.query, callbacks_.state, &filled);
    status::fill(status, filled.MPI_SOURCE, filled.MPI_TAG, status::bytes(filled), status::cancelled(filled));
}

void GeneralizedRequest::dispose() { call_users_request_function("free", callbacks_.free, callbacks_.state); }

}  // namespace minimpi
