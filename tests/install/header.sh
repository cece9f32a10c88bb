#!/bin/bash
# mpi.h and its legacy names, from the oldest language standards to the newest.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

strict=(-Wall -Wextra -Wshadow -Wundef -pedantic -Werror)
for standard in c89 c17; do
    expect_output "" mpicc -std=$standard "${strict[@]}" -Wstrict-prototypes legacy.c -o legacy
    expect_output "" mpirun -n 1 ./legacy
done
for standard in c++98 c++20; do
    expect_output "" mpicxx -x c++ -std=$standard "${strict[@]}" legacy.c -o legacy
    expect_output "" mpirun -n 1 ./legacy
done
expect_output "" mpicc "${strict[@]}" -DMPI_Type_struct=MPI_Type_create_struct -c legacy.c

# The same names as symbols, for code that declares them itself.
{
    echo '#define MINIMPI_INLINE __attribute__((gnu_inline, noinline)) extern __inline__'
    echo '#include <mpi.h>'
    for name in Address Errhandler_{create,get,set} Type_{hindexed,hvector,struct}; do
        printf '%s\n' "extern __typeof__(MPI_$name) real_$name __asm__(\"MPI_$name\");" "#undef MPI_$name" \
            "#define MPI_$name real_$name"
    done
} >symbols.h
mpicc -w -include symbols.h legacy.c -o legacy
[[ $(nm legacy | grep -cE ' W MPI_(Comm_f2c|Type_ub|Type_struct)$') == 3 ]] || fail "legacy does not use the symbols"
expect_output "" mpirun -n 1 ./legacy
