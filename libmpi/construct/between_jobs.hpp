// Communicators whose members are of several jobs.
//
// Two processes that have been in one communicator have each other's cards. So only the constructors that bring two
// groups together have to exchange those.
#pragma once

#include "libmpi/comm/communicator.hpp"
#include "support/function_ref.hpp"

namespace minimpi::construct {

/// Tells the whole group what `compute` returns on its leader. If that throws an Error, all do, so that none is left
/// waiting.
Bytes broadcast_from_leader(Communicator& comm, int leader, FunctionRef<Bytes()> compute);

/// Gives the other group's leader one message, and returns the one that it has given.
using Exchange = FunctionRef<Bytes(ByteView)>;

/// Makes an intercommunicator with a group that calls this too, of whose members nothing need be known. `exchange` is
/// called once, on the leader; see `broadcast_from_leader`.
Ref<Communicator> connect_groups(Communicator& local, int leader, Exchange exchange);

bool spans_jobs(const Group& local, const Group& remote);

/// Has the failure of any other job that `comm` has members in end this one, for as long as `comm` lives.
void stay_connected(Communicator& comm);
/// Waits for all members to call this, and ends that early, since an inactive request may keep `comm` alive.
void disconnect(Communicator& comm);

}  // namespace minimpi::construct
