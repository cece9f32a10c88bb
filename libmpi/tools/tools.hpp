// The lifetime of the tool interface, which is independent of MPI's. Its calls have no error handler: whatever in this
// folder throws an Error gives it the MPI_T_ERR_ code that the call returns.
#pragma once

namespace minimpi::tools {

/// The two nest. The outermost `finalize` frees every session and handle.
void initialize();
void finalize();

bool initialized();

}  // namespace minimpi::tools
