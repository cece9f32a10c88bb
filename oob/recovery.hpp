// A wrapper such as `env -i` takes away the variables by which a rank finds its job. Without them, each rank would run
// as a job of one rank, and compute nonsense.
#pragma once

namespace minimpi::oob {

/// If an agent has started this process or an ancestor, puts that rank's MINIMPI_* variables back into the environment.
/// Throws std::runtime_error if there is such an agent, and it cannot be asked.
void recover_environment();

}  // namespace minimpi::oob
