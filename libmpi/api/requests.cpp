// The bodies of bindings/table/requests.table, whose generated entry points include this file.
#include "datatypes/buffer.hpp"
#include "libmpi/api/arguments.hpp"
#include "libmpi/p2p/request.hpp"
#include "libmpi/p2p/request_list.hpp"
#include "libmpi/runtime/process.hpp"

namespace minimpi::api {
namespace {

// Completion. Waiting, testing and inspecting differ only in the list that they make. A request that has failed is
// complete too, so flags are set before its error can be thrown.

using Requests = std::span<MPI_Request>;
using ConstRequests = std::span<const MPI_Request>;

RequestList waiting(Requests handles) {
    return {Process::engine_if_joined(), handles, Patience::wait, RequestList::Effect::conclude};
}
RequestList testing(Requests handles) {
    return {Process::engine_if_joined(), handles, Patience::test, RequestList::Effect::conclude};
}

/// Handles are written to only when requests are concluded.
RequestList inspecting(ConstRequests handles) {
    return {Process::engine_if_joined(),
            {const_cast<MPI_Request*>(handles.data()), handles.size()},
            Patience::test,
            RequestList::Effect::inspect};
}

void look_for_any(RequestList list, int& index, int& flag, MPI_Status* status) {
    flag = 1;
    flag = list.choose_any(index, status);
}

void look_for_all(RequestList list, int& flag, MPI_Status* statuses) {
    flag = 1;
    flag = list.choose_all(statuses);
}

void waitany(Requests handles, int& index, MPI_Status* status) { waiting(handles).choose_any(index, status); }

void testany(Requests handles, int& index, int& flag, MPI_Status* status) {
    look_for_any(testing(handles), index, flag, status);
}

void request_get_status_any(ConstRequests handles, int& index, int& flag, MPI_Status* status) {
    look_for_any(inspecting(handles), index, flag, status);
}

void wait(MPI_Request& handle, MPI_Status* status) {
    int index = 0;
    waiting({&handle, 1}).any(index, status);
}

void test(MPI_Request& handle, int& flag, MPI_Status* status) {
    int index = 0;
    testany({&handle, 1}, index, flag, status);
}

void request_get_status(MPI_Request handle, int& flag, MPI_Status* status) {
    int index = 0;
    request_get_status_any({&handle, 1}, index, flag, status);
}

void waitall(Requests handles, MPI_Status* statuses) { waiting(handles).all(statuses); }
void testall(Requests handles, int& flag, MPI_Status* statuses) { look_for_all(testing(handles), flag, statuses); }

void request_get_status_all(ConstRequests handles, int& flag, MPI_Status* statuses) {
    look_for_all(inspecting(handles), flag, statuses);
}

void waitsome(Requests handles, int& outcount, std::span<int> indices, MPI_Status* statuses) {
    waiting(handles).some(outcount, indices.data(), statuses);
}

void testsome(Requests handles, int& outcount, std::span<int> indices, MPI_Status* statuses) {
    testing(handles).some(outcount, indices.data(), statuses);
}

void request_get_status_some(ConstRequests handles, int& outcount, std::span<int> indices, MPI_Status* statuses) {
    inspecting(handles).some(outcount, indices.data(), statuses);
}

// Starting, cancelling and freeing.

void start(MPI_Request handle) {
    Request& found = request(handle, "request");
    if (!found.persistent()) fail(MPI_ERR_REQUEST, "request is not persistent");
    if (found.active()) fail(MPI_ERR_REQUEST, "request is active already; wait for it first");
    found.activate();
}

/// An error goes to the object of the request that has it.
void startall(Requests handles) {
    for (MPI_Request handle : handles) {
        try {
            start(handle);
        } catch (const Error& error) {
            lock::widen();
            const Request* failed = Request::find(handle);
            throw RoutedError(error, failed ? failed->error_route() : ErrorRoute{});
        }
    }
}

void cancel(MPI_Request handle) {
    Request& found = request(handle, "request");
    if (!found.active()) fail(MPI_ERR_REQUEST, "request has not been started");
    found.cancel(Process::current().engine());
}

void request_free(Request& request) {
    request.check_freeing();
    if (HandleObserver::current) HandleObserver::current->on_take(&request);
    request.free();
}

MPI_Request grequest_start(MPI_Grequest_query_function* query, MPI_Grequest_free_function* free,
                           MPI_Grequest_cancel_function* cancel, void* extra_state) {
    if (!Process::joined()) fail(MPI_ERR_OTHER, "MPI is not initialised; call MPI_Init first");
    const GeneralizedRequest::Callbacks callbacks{query, free, cancel, extra_state};
    return Request::submit(std::make_unique<GeneralizedRequest>(callbacks));
}

void grequest_complete(Request& request) {
    request_of_kind<GeneralizedRequest>(request, "generalized request").declare_complete();
}

// Statuses.

MPI_Count get_count(const MPI_Status& status, const Datatype& type) {
    const std::size_t bytes = status::bytes(status);
    const std::size_t size = type.layout().size();
    if (size == 0) return bytes == 0 ? 0 : MPI_UNDEFINED;
    return bytes % size == 0 ? static_cast<MPI_Count>(bytes / size) : MPI_UNDEFINED;
}

MPI_Count get_elements(const MPI_Status& status, const Datatype& type) {
    return count_basic_elements(type.layout(), status::bytes(status)).value_or(MPI_UNDEFINED);
}

void status_set_elements(MPI_Status& status, const Datatype& type, MPI_Count elements) {
    status::set_bytes(status, size_of_basic_elements(type.layout(), count(elements, "count")));
}

bool test_cancelled(const MPI_Status& status) { return status::cancelled(status); }
void status_set_cancelled(MPI_Status& status, bool flag) { status::set_cancelled(status, flag); }
int status_get_source(const MPI_Status& status) { return status.MPI_SOURCE; }
void status_set_source(MPI_Status& status, int source) { status.MPI_SOURCE = source; }
int status_get_tag(const MPI_Status& status) { return status.MPI_TAG; }
void status_set_tag(MPI_Status& status, int tag) { status.MPI_TAG = tag; }
int status_get_error(const MPI_Status& status) { return status.MPI_ERROR; }
void status_set_error(MPI_Status& status, int error) { status.MPI_ERROR = error; }

}  // namespace
}  // namespace minimpi::api
