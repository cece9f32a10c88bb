# shellcheck shell=bash
# Sourced by each test, whose one argument is the build tree. Puts the installed copy first on PATH, as a user would,
# and enters a fresh copy of the sample project.
set -euo pipefail

build=$1
tests=$(cd "$(dirname "$0")" && pwd)
prefix="$build/tests/install/moved prefix"
work="$build/tests/install/$(basename "$0" .sh).work"

# shellcheck source=../harness/expect.sh
source "$tests/../harness/expect.sh"

unset LD_LIBRARY_PATH MAKEFLAGS CC CXX FC MPICC MPICXX MPIFC MPI_HOME {MINIMPI,OMPI,MPICH,I_MPI}_{CC,CXX,FC}
export XDG_CACHE_HOME="$work/cache"
export PATH="$prefix/bin:$PATH"

rm -rf "$work"
cp -r "$tests/project" "$work"
cd "$work"

# expect_sum PROGRAM: a build of sum.c or sum.cxx runs on three ranks.
expect_sum() {
    expect_output "MiniMPI: 3 ranks, sum 3" mpirun -n 3 "$1"
}
