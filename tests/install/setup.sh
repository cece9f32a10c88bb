#!/bin/bash
# Installs the build, and moves the installation to a path with a space.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

rm -rf "$prefix"
cmake --install "$build" --prefix "$work/first"
mv "$work/first" "$prefix"

for file in bin/{mpicc,mpicxx,mpic++,mpiCC,mpifort,mpif90,mpif77,mpirun,mpiexec} include/{mpi.h,mpif.h} \
    lib/{libmpi.so,libmpi_abi.so,libmpi_abi.so.1,libmpi_legacy.a} \
    lib/pkgconfig/{minimpi,mpi-c,mpi-cxx,mpi-fort}.pc share/man/man1/{mpicc,mpifort}.1; do
    [[ -e $prefix/$file ]] || fail "$file is not installed"
done
