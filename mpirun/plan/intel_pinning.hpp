// Intel MPI's I_MPI_PIN* variables, which take the place of --bind-to there.
#pragma once

#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

/// Sets the binding of `request` as the variables of its programs say, if they say anything. Throws UsageError for
/// values that options have set, and warns about inherited ones.
void apply_intel_pinning(const Environment& inherited, Request& request);

}  // namespace minimpi::launcher
