// The start and end of MPI in a process, in the sessions model and in the world model.
#pragma once

#include <optional>

#include "libmpi/comm/group.hpp"
#include "libmpi/objects/info.hpp"

namespace minimpi::world {

// The sessions model: any number of starts and ends, at any time, each with MPI_THREAD_MULTIPLE.

/// Sends no message. Throws MPI_ERR_INFO_VALUE if `info` asks for a thread level that does not exist.
Ref<Session> open_session(const Info& info, Ref<ErrorHandler> handler);

/// Waits for no other process to do the same.
void close_session(Session& session);

bool any_session_open();

/// The hints in use, which are the same for every session.
Ref<Info> session_hints();

// The world model: what MPI_Init starts and MPI_Finalize ends, once in a process.

/// Sends no message. Every thread level is provided as required.
void initialize(int thread_level);
void finalize();

// Safe at any time, from any thread, without the lock.
bool initialized();
bool finalized();

// These throw before `initialize`.
int thread_level();
bool is_main_thread();

/// The value of a predefined attribute key such as MPI_TAG_UB, which is the same on every communicator. Empty for any
/// other key.
std::optional<const int*> predefined_attribute(int key);

}  // namespace minimpi::world
