// What an entry point of the standard C ABI is made of, besides the conversions in libmpi/api/arguments.hpp:
//
//     MINIMPI_ALIAS(MPI_Comm_size);
//     MINIMPI_ENTRY int PMPI_Comm_size(MPI_Comm comm, int* size) {
//         return guard(THIS_CALL, comm, [&] { ... });
//     }
#pragma once

#include <mpi.h>

#include <exception>

#include "bindings/c/for_bindings.hpp"
#include "libmpi/comm/communicator.hpp"
#include "libmpi/objects/error_handler.hpp"
#include "libmpi/runtime/call.hpp"
#include "support/function_ref.hpp"

/// GCC does not carry the visibility in mpi.h over to a definition inside a namespace.
#define MINIMPI_ENTRY extern "C" [[gnu::visibility("default")]]

/// For a call that takes nanoseconds: compiles all that it does on its usual way into one function. Handing structures
/// from helper to helper would cost as much again, since compilers store them as words and load them as vectors.
/// Such a load waits for all earlier stores, and one of those is to a line that the receiver holds. For the same reason
/// the rare branches of these calls are given copies of the arguments, and their local structures are not `const`:
/// otherwise GCC 12 keeps them in memory.
#define MINIMPI_FAST_ENTRY extern "C" [[gnu::visibility("default"), gnu::flatten]]

/// Makes the MPI_ function a weak alias of the PMPI_ one, so that a profiling library can override it.
#define MINIMPI_ALIAS(name) \
    extern "C" [[gnu::visibility("default"), gnu::weak, gnu::alias("P" #name)]] decltype(::P##name) name

/// Only in an entry point itself. `THIS_CALL` takes its name without the P.
#define CALL_OF(function) (::minimpi::CallSite{function, __builtin_return_address(0)})
#define THIS_CALL CALL_OF(&__func__[1])

namespace minimpi::api {

/// Stands for the handle in calls that have no communicator, session, window or file.
struct NoObject {};

/// The error handler argument of a call that makes an object from no other, which also gets the errors of that call.
struct FirstHandler {
    MPI_Errhandler handle;
    ErrorHandler::Target target;
};

// Where errors on a handle go. Those on an invalid handle go where those of no object do.
[[gnu::noinline]] ErrorRoute route_for(NoObject);
[[gnu::noinline]] ErrorRoute route_for(MPI_Comm comm);
[[gnu::noinline]] ErrorRoute route_for(MPI_Win win);
ErrorRoute route_for(MPI_Session session);
ErrorRoute route_for(MPI_Request request);
ErrorRoute route_for(FirstHandler given);
/// Here that place is the handler of MPI_FILE_NULL.
ErrorRoute route_for(MPI_File fh);

// The lock that a `parallel` call needs, from arguments that are not checked yet.

struct ScopeOfCommunicator {
    MPI_Comm comm;

    lock::Scope operator()() const {
        const Communicator* found = Communicator::find(comm);
        return found ? found->vci().number() : lock::whole;
    }
};

struct ScopeOfRequests {
    const MPI_Request* requests;
    int count;

    lock::Scope operator()() const;
};

struct AnyScope {
    lock::Scope operator()() const { return lock::scope(); }
};

/// An exception, kept past its catch block, since a user's handler may throw or jump out of the library.
struct Failure;
[[gnu::cold, gnu::noinline]] Failure* record_failure(const std::exception& exception);

/// Consumes `failure`: calls the handler of its own route, or else of `route`, and returns the error code.
[[gnu::cold, gnu::noinline]] int raise(Failure* failure, const ErrorRoute& route);

/// Runs `body` as an MPI call, and returns MPI_SUCCESS, or raises what it throws on the error handler of `handle`.
/// For `scope_needed`, see `Call`.
template <class Handle, class Body>
[[gnu::always_inline]] inline int guard(CallSite site, Handle handle, Body body, auto... scope_needed) {
    const Call call(site, scope_needed...);
    Failure* failure = nullptr;
    try {
        body();
        return MPI_SUCCESS;
    } catch (const std::exception& exception) {
        failure = record_failure(exception);
    }
    return raise(failure, route_for(handle));
}

/// Runs `body` as an MPI_T call, if that interface is initialized, and returns the code of the Error that it throws.
int guard_tool(CallSite site, FunctionRef<void()> body);

/// The handle of a body's result, which is an object, null, or already a handle.
template <class T, class Handle>
Handle give(const Ref<T>& object, Handle null) {
    return object ? object->give_handle() : null;
}

template <class Handle>
Handle give(Handle handle, Handle /*null*/) {
    return handle;
}

}  // namespace minimpi::api
