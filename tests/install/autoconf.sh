#!/bin/bash
# Autoconf's link tests, which declare MPI_Init themselves, find the library under both its names.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

need autoconf
autoconf
./configure CC=mpicc
grep -q 'ac_cv_search_MPI_Init=.none required' config.log || fail "mpicc does not link MPI_Init"
for name in MPI_Comm_f2c MPI_Type_struct; do
    grep -q "ac_cv_func_$name=yes" config.log || fail "mpicc does not link $name"
done
grep -q ac_cv_header_mpi_h=yes config.log || fail "mpicc does not find mpi.h"

LIBRARY_PATH="$prefix/lib" ./configure CC=cc
grep -q 'ac_cv_search_MPI_Init=-lmpi$' config.log || fail "-lmpi does not link MPI_Init"
