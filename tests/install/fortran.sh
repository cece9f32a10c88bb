#!/bin/bash
# The Fortran example builds with the wrappers, CMake, Meson and pkg-config, and Autoconf finds the binding.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

for program in gfortran flang-new-19 meson autoconf pkg-config; do need $program; done
cd fortran
cp "$tests/../../examples/halo.f90" .

expect_halo() { expect_output "The mean temperature is 25.000" mpirun -n 2 "$1"; }

for wrapper in mpifort mpif90 mpif77; do
    $wrapper halo.f90 -o halo
    expect_halo ./halo
done
[[ ! -e $XDG_CACHE_HOME ]] || fail "the installed modules were not taken"
expect_output second env MPICH_FC=third OMPI_FC=second mpifort --showme:command
expect_output first env OMPI_FC=second MINIMPI_FC=first mpifort --showme:command
expect_failure 127 'cannot find the Fortran compiler "no-such-fc"' env MPICH_FC=no-such-fc mpifort halo.f90

# FindMPI tells the wrapper which compiler the project has.
for compiler in gfortran flang-new-19; do
    FC=$compiler cmake -S . -B "$compiler"
    cmake --build "$compiler"
    expect_halo "$compiler/halo"
done

PKG_CONFIG_LIBDIR=$PWD PKG_CONFIG_PATH="" meson setup wrappers
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
meson setup packages
for folder in wrappers packages; do
    meson compile -C $folder
    expect_halo $folder/halo
done

eval "gfortran halo.f90 -o halo $(pkg-config --cflags --libs mpi-fort)"
expect_halo ./halo

autoconf
./configure FC=mpifort
