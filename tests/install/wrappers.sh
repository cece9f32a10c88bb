#!/bin/bash
# The compiler wrappers' flags, queries and choice of compiler.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

real=$(readlink -f "$prefix")
compile="-I\"$real/include\""
link="-L\"$real/lib\" -Wl,\"-rpath,$real/lib\" -lmpi_legacy -lmpi_abi"

mpicc sum.c -o 'with space'
expect_sum './with space'
mpicxx -c sum.cxx
mpic++ sum.o -o sum
expect_sum ./sum
mpicc -x c - -o from_stdin <sum.c
expect_output "MiniMPI: 1 ranks, sum 0" ./from_stdin

expect_output "$compile" mpicc -showme:compile
expect_output "$link" mpicxx --showme:link
expect_output "cc $compile $link" mpicc -show
expect_output "cc $compile" mpicc -compile_info
[[ $(mpicc --showme:version) =~ MiniMPI\ [0-9]+\.[0-9]+\.[0-9]+ ]] || fail "--showme:version gives no version"
expect_failure 2 'unknown query "flags"' mpicc --showme:flags

expect_output "$compile" mpicc -show-compile-info
expect_output "$link" mpicxx -show-link-info
expect_output "cc sum.o $compile" mpicc --show -nativelinking sum.o
expect_output "cc sum.o $compile -L\"$real/lib\" -lmpi_legacy -lmpi_abi" mpicc -show -norpath sum.o
expect_output "cc -c sum.c $compile" mpicc -show -mt_mpi -link_mpi=opt -c -mpi-abi -static-mpi sum.c --openmpi:linkall
expect_output "cc -Xlinker -trace sum.o $compile $link" mpicc -show -Xlinker -trace sum.o
[[ $(mpicc -help) == usage:* ]] || fail "-help gives no usage"
expect_failure 2 "mpirun --check" mpicc -check_mpi sum.c
expect_failure 2 "mpirun --trace" mpicc -trace sum.c
for flag in -static_mpi -profile=mpe -config=icc -ilp64; do
    expect_failure 2 "$flag is not supported" mpicc $flag sum.c
done

# The names with a compiler in them run that one if it is installed.
mkdir compilers
for pair in mpicc_abi:cc mpicxx_abi:c++ mpiCC:c++ mpigcc:gcc mpigxx:g++ mpig++:g++ mpiicc:icc mpiicpc:icpc mpiicx:icx \
    mpiicpx:icpx; do
    ln -sf /bin/true "compilers/${pair#*:}"
    expect_output "${pair#*:} $compile $link" env PATH="$PWD/compilers:$PATH" "${pair%:*}" -show
done
command -v icpx >/dev/null || expect_output c++ mpiicpx --showme:command

for flag in -c -S -E -M -MM; do
    expect_output "cc $flag sum.c $compile" mpicc -show $flag sum.c
done
expect_output "cc -Xlinker -E sum.o $compile $link" mpicc -show -Xlinker -E sum.o
expect_output "$(cc -v 2>&1)" mpicc -v

# What -show prints is a command that means the same to a shell.
# shellcheck disable=SC2016
awkward='-DTEXT="a $b `c` \d" *'
eval "set -- $(mpicc -show -c "$awkward" '')"
[[ $3 == "$awkward" && $4 == '' && $5 == "-I$real/include" ]] || fail "-show garbled its arguments: $*"

expect_output fourth env I_MPI_CC=fourth mpicc --showme:command
expect_output third env I_MPI_CC=fourth MPICH_CC=third mpicc --showme:command
expect_output second env MPICH_CC=third OMPI_CC=second mpicc --showme:command
expect_output first env OMPI_CXX=second MINIMPI_CXX=first MINIMPI_CC=other mpicxx --showme:command
expect_output "chosen -c $compile" env MINIMPI_CC=other mpicc -cc=chosen -show -c
expect_output "words * -v" env MINIMPI_CC='echo words *' mpicc -v
ln -s "$(command -v cc)" 'my cc'
expect_output "" env MINIMPI_CC="$PWD/my cc" mpicc -c sum.c
expect_failure 127 'cannot find the C compiler "no-such-cc"' env MINIMPI_CC=no-such-cc mpicc sum.c
expect_failure 1 missing.c mpicc missing.c

ln -s "$prefix/bin/mpicc" linked
expect_output "$compile" ./linked --showme:compile

cp -a "$prefix" with,comma
with,comma/bin/mpicc sum.c -o sum
expect_sum ./sum
