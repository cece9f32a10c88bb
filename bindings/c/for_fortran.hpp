// What the Fortran binding needs of the library beyond the standard C ABI. The library exports only that ABI, so
// MPI_Abi_get_info gives the address of this table.
#pragma once

#include <mpi.h>

#include "libmpi/p2p/staging.hpp"

namespace minimpi {

/// The object whose handler gets a call's errors. At most one is not null.
struct ErrorOwner {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Win win = MPI_WIN_NULL;
    MPI_File file = MPI_FILE_NULL;
};

/// The Fortran forms of the functions for attributes. Both the type and the object are generated.
struct AttributeForms;
extern const AttributeForms attribute_forms;

struct ForFortran {
    /// A change to the table needs a new number here.
    static constexpr const char* info_key = "minimpi_fortran_table_1";

    /// Raises an error as `function` would, and returns its code.
    int (*raise)(const char* function, const ErrorOwner& owner, int code, const char* detail);

    /// Hands `staging` to a request that the program has not seen yet.
    void (*stage)(MPI_Request request, Staging* staging);

    const AttributeForms* attributes;
};

/// Only inside the library.
extern const ForFortran for_fortran;

}  // namespace minimpi
