// What the entry points of collectives share. Each operation has one function that checks its arguments and makes a
// plan of them, and six entry points: blocking, nonblocking and persistent, each with `int` and with large counts.
#pragma once

#include "libmpi/api/arguments.hpp"
#include "libmpi/api/entry.hpp"
#include "libmpi/coll/run.hpp"

namespace minimpi::api {

using coll::Kind;
using coll::Plan;

/// The arguments in which the three forms of a collective differ.
class CollectiveCall {
public:
    CollectiveCall(CallSite site, MPI_Comm comm) : site_(site), comm_(comm), form_(coll::Form::blocking) {}
    CollectiveCall(CallSite site, MPI_Comm comm, MPI_Request* request)
        : site_(site), comm_(comm), form_(coll::Form::nonblocking), request_(request) {}
    CollectiveCall(CallSite site, MPI_Comm comm, MPI_Info info, MPI_Request* request)
        : site_(site), comm_(comm), form_(coll::Form::persistent), info_(info), request_(request) {}

    using Describe = FunctionRef<void(const Communicator&, Plan&)>;

    /// Has `describe` fill in the plan, and carries it out. Returns the call's error code. A call that is refused for
    /// its arguments does not count among the communicator's collectives.
    int operator()(Kind kind, Describe describe) const;

private:
    void make_request(Communicator& comm, Kind kind, Describe describe) const;

    CallSite site_;
    MPI_Comm comm_;
    coll::Form form_;
    MPI_Info info_ = MPI_INFO_NULL;
    MPI_Request* request_ = nullptr;
};

/// What a rank does in a collective with a root. On an intracommunicator the root is a member too.
struct Role {
    bool root;
    /// Whether it has a block or vector of its own to give or get.
    bool member;
};

Role take_root(const Communicator& comm, int root, Plan& plan);

/// Whether `address` is MPI_IN_PLACE where that can be allowed. On an intercommunicator it is refused as a buffer.
inline bool in_place(const Communicator& comm, const void* address) { return address == MPI_IN_PLACE && !comm.inter(); }

}  // namespace minimpi::api
