# shellcheck shell=bash
# Sourced by each test, whose one argument is the build tree. Puts the installed copy first on PATH, as a user would,
# and enters a fresh copy of the sample project.
set -euo pipefail

build=$1
tests=$(cd "$(dirname "$0")" && pwd)
prefix="$build/tests/install/moved prefix"
work="$build/tests/install/$(basename "$0" .sh).work"

unset LD_LIBRARY_PATH MAKEFLAGS CC CXX MPICC MPICXX MPI_HOME {MINIMPI,OMPI,MPICH,I_MPI}_{CC,CXX}
export PATH="$prefix/bin:$PATH"

rm -rf "$work"
cp -r "$tests/project" "$work"
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# need PROGRAM: skips the test without it.
need() {
    command -v "$1" >/dev/null && return
    echo "skipped: $1 is not installed"
    exit 77
}

# expect_output TEXT COMMAND...: the command succeeds, and prints TEXT and nothing else on either stream.
expect_output() {
    local expected=$1 actual
    shift
    actual=$("$@" 2>&1) || fail "$* exited with $?: $actual"
    [[ $actual == "$expected" ]] || fail "$* printed: $actual"$'\n'"expected: $expected"
}

# expect_failure STATUS PART COMMAND...: the command exits with STATUS, and PART is in its output.
expect_failure() {
    local expected=$1 part=$2 status=0 actual
    shift 2
    actual=$("$@" 2>&1) || status=$?
    [[ $status == "$expected" && $actual == *"$part"* ]] || fail "$* exited with $status: $actual"
}

# expect_sum PROGRAM: a build of sum.c or sum.cxx runs on three ranks.
expect_sum() {
    expect_output "MiniMPI: 3 ranks, sum 3" mpirun -n 3 "$1"
}
