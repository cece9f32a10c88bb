#pragma once

#include <string>

#include "libmpi/coll/state.hpp"

namespace minimpi::coll {

/// Differs between calls that do not match.
std::string name_of(const Identity& call);

/// What observers are told of a collective.
CollectiveCall call_of(Communicator& comm, const Plan& plan, const Identity& identity);

}  // namespace minimpi::coll
