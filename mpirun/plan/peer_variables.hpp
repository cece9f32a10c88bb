// The variables and MCA parameters that other launchers take for options. Functions throw UsageError.
#pragma once

#include "mpirun/plan/options.hpp"
#include "mpirun/plan/request.hpp"

namespace minimpi::launcher {

/// Those of `draft.inherited`. They yield to our own variables, and to the options that are applied afterwards. They
/// may be left over from another MPI, so one that cannot be followed gets a warning and stops no job.
void apply_peer_variables(Draft& draft);

/// Warns that `variables` are not followed.
void ignore_variables(std::string_view variables, std::string_view reason, Request& request);

/// Does nothing for a key that stands for no option.
void apply_mca_parameter(Draft& draft, const std::string& key, const std::string& value);

// Intel MPI's I_MPI_PIN* variables, which take the place of --bind-to there.

/// Sets the binding of `request` as the variables of its programs say, if they say anything. Throws UsageError for
/// values that options have set, and warns about inherited ones.
void apply_intel_pinning(const Environment& inherited, Request& request);

}  // namespace minimpi::launcher
