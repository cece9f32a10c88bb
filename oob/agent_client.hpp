#pragma once

#include "oob/client.hpp"

namespace minimpi::oob {

/// Throws std::runtime_error, which says what may have come between.
UniqueFd connect_to_agent(std::string_view address);

/// Claims the slot of `rank` from the agent at `address`. Null if another process has claimed it. Throws
/// std::runtime_error.
std::unique_ptr<Client> join_agent(std::string_view address, int rank);

}  // namespace minimpi::oob
