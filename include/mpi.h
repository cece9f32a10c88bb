/* MiniMPI's C interface, on the MPI 5.0 standard ABI. Valid as C89 and as C++98. */
#ifndef MINIMPI_MPI_H
#define MINIMPI_MPI_H

#include <stddef.h>
#include <stdint.h>

#define MPI_VERSION        5
#define MPI_SUBVERSION     0
#define MPI_ABI_VERSION    1
#define MPI_ABI_SUBVERSION 0

/* Identifies this implementation. */
#define MINIMPI 1

#ifdef __cplusplus
extern "C" {
#endif

#include "minimpi/types.h"
#include "minimpi/handles.h"
#include "minimpi/constants.h"
#include "minimpi/errors.h"
#include "minimpi/functions.h" /* generated from bindings/table */
#include "minimpi/legacy.h"

#ifdef __cplusplus
}
#endif

#endif
