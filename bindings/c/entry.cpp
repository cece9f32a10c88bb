#include "bindings/c/entry.hpp"

#include <memory>
#include <new>
#include <optional>

#include "datatypes/constructors.hpp"
#include "libmpi/api/arguments.hpp"
#include "libmpi/tools/tool_interface.hpp"

namespace minimpi::api {
namespace {

template <class Object>
ErrorRoute route_of(const Object* found) {
    return found ? found->error_route() : route_for(NoObject{});
}

}  // namespace

ErrorRoute route_for(NoObject) {
    if (!Communicator::self) return {};
    // Until MPI 4.0 these errors went to MPI_COMM_WORLD, and many programs set only its handler.
    const bool unchanged = Communicator::self->error_handler->handle() == MPI_ERRORS_ARE_FATAL;
    return (unchanged ? Communicator::world : Communicator::self)->error_route();
}

ErrorRoute route_for(MPI_Comm comm) { return route_of(Communicator::find(comm)); }
ErrorRoute route_for(MPI_Win win) { return route_of(rma::Window::find(win)); }
ErrorRoute route_for(MPI_Session session) { return route_of(Session::find(session)); }
ErrorRoute route_for(MPI_Request request) { return route_of(Request::find(request)); }

ErrorRoute route_for(FirstHandler given) {
    ErrorHandler* found = ErrorHandler::find(given.handle);
    if (!found || !suits(*found, given.target)) return route_for(NoObject{});
    if (given.target == ErrorHandler::Target::session) return {found, MPI_SESSION_NULL};
    return {found, MPI_COMM_NULL};
}

ErrorRoute route_for(MPI_File fh) {
    const io::File* found = io::File::find(fh);
    return found ? found->error_route() : ErrorRoute{io::File::default_error_handler(), MPI_FILE_NULL};
}

lock::Scope ScopeOfRequests::operator()() const {
    std::optional<lock::Scope> common;
    for (int index = 0; requests && index < count; ++index) {
        if (requests[index] == MPI_REQUEST_NULL) continue;
        const lock::Scope own = RequestTables::scope_of(handle_value(requests[index]));
        if (common.value_or(own) != own) return lock::whole;
        common = own;
    }
    return common.value_or(lock::scope());
}

struct Failure {
    int code;
    std::string detail;
    ErrorRoute route;
};

Failure* record_failure(const std::exception& exception) {
    lock::widen();
    auto* failure = new Failure{MPI_ERR_OTHER, exception.what(), {}};
    if (const auto* error = dynamic_cast<const Error*>(&exception)) failure->code = error->code();
    if (const auto* routed = dynamic_cast<const RoutedError*>(&exception)) failure->route = routed->route;
    if (dynamic_cast<const datatypes::LayoutError*>(&exception)) failure->code = MPI_ERR_TYPE;
    if (dynamic_cast<const std::bad_alloc*>(&exception)) *failure = {MPI_ERR_NO_MEM, "out of memory", {}};
    return failure;
}

int raise(Failure* failure, const ErrorRoute& route) {
    const std::unique_ptr<Failure> owned(failure);
    if (!failure->route.handler) failure->route = route.handler ? route : route_for(NoObject{});
    return invoke_handler(failure->route, failure->code, failure->detail);
}

int guard_tool(CallSite site, FunctionRef<void()> body) {
    const Call call(site);
    if (!tools::initialized()) return MPI_T_ERR_NOT_INITIALIZED;
    try {
        body();
        return MPI_SUCCESS;
    } catch (const Error& error) {
        return error.code() == MPI_ERR_NO_MEM ? MPI_T_ERR_OUT_OF_HANDLES : error.code();
    } catch (const std::bad_alloc&) {
        return MPI_T_ERR_MEMORY;
    }
}

}  // namespace minimpi::api
