#pragma once

#include "oob/client.hpp"

namespace minimpi::oob {

/// Throws std::runtime_error, which says what may have come between.
UniqueFd connect_to_agent(std::string_view address);

/// Claims the slot of `rank` from the agent at `address`. Null if another process has claimed it. Throws
/// std::runtime_error.
std::unique_ptr<Client> join_agent(std::string_view address, int rank);

// A wrapper such as `env -i` takes away the variables by which a rank finds its job. Without them, each rank would run
// as a job of one rank, and compute nonsense.

/// If an agent has started this process or an ancestor, puts that rank's MINIMPI_* variables back into the environment.
/// Throws std::runtime_error if there is such an agent, and it cannot be asked.
void recover_environment();

}  // namespace minimpi::oob
