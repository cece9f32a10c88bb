// To spawn is to open a port, start a job that is given its name, and accept. The new job connects in MPI_Init.
#pragma once

#include <string>
#include <vector>

#include "libmpi/comm/communicator.hpp"
#include "libmpi/objects/info.hpp"
#include "support/function_ref.hpp"

namespace minimpi::dynamic {

struct Command {
    /// The program comes first.
    std::vector<std::string> arguments;
    int most_ranks;
    const Info* info;
};

/// `commands` is called on the root alone; an Error that it throws is raised on all ranks. `error_codes` may be null,
/// and is also filled in if the processes cannot be started.
Ref<Communicator> spawn(Communicator& parents, int root, FunctionRef<std::vector<Command>()> commands,
                        int* error_codes);

/// In MPI_Init. Does nothing unless this job was spawned.
void connect_to_parents(Communicator& world);

/// MPI_COMM_NULL if this job was not spawned, or once the user has let go of the communicator.
MPI_Comm parent_communicator();
void forget_if_parent(MPI_Comm freed);

}  // namespace minimpi::dynamic
