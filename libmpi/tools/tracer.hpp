// Records every MPI call for `mpirun --trace`.
#pragma once

#include <cstddef>

namespace minimpi {

class Communicator;
class Process;

namespace trace {

/// Starts recording, with the current call, if the job is traced. Later calls do nothing.
void start(Process& process);

/// The process may exit behind the current call, so that call ends only when mpirun has the whole record.
void finish();

// What the current call has done. These do nothing unless the job is traced.
void note_message(const Communicator& comm, int peer, int tag, std::size_t bytes);
void note_collective(const Communicator& comm, std::size_t bytes);

}  // namespace trace
}  // namespace minimpi
