#pragma once

#include "libmpi/runtime/process.hpp"

namespace minimpi::check {

/// The part of MPI_Finalize that reports requests and messages that are left. It has a final barrier of its own, so all
/// ranks call it. `sessions_go_on` says that what is pending here may still be completed.
void look_for_leftovers(Process& process, bool sessions_go_on);

}  // namespace minimpi::check
