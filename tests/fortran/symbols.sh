#!/bin/bash
# Every procedure that the modules declare is in the library, and every function of mpi.h is in mpi_f08.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

export LC_ALL=C
cat "$build"/lib/minimpi/fortran/*.{inc,f90} | sed -z 's/ &\n */ /g; /abstract interface/s/subroutine MPI_\w*_function\w*//g' >declarations
{
    sed -nE 's/.*bind\(C, name="(\w+)"\).*/\1/p' declarations
    sed -nE '/bind\(C/d; s/^ *(elemental logical )?(subroutine|function) (\w+)\(.*/\L\3_/p' declarations
    grep -oE '\bMPI_\w+_FN\w*' declarations | sed 's/.*/\L&_/'
} | sort -u >declared
nm -D --defined-only "$build/lib/libmpi_fortran.so" | cut -d' ' -f3 | sort >defined
(($(wc -l <declared) > 1900)) || fail "only $(wc -l <declared) procedures were found"
expect_output "" comm -23 declared defined

# Fortran has no tool interface, and its handles are integers already. It cannot tell apart the large forms that only
# turn addresses into counts, and mpi_f08 leaves out what MPI 2.0 deprecated.
grep -oE '\bMPI_\w+\(' "$build/include/minimpi/functions.h" | tr -d '(' | grep -vE '^MPI_T_|_(to|from)int$' | sort -u >in_c
grep -oE '\bMPI_\w+_f08' declarations | sed 's/_f08$//' | sort -u >in_f08
expect_output "MPI_Attr_delete
MPI_Attr_get
MPI_Attr_put
MPI_File_get_type_extent_c
MPI_Keyval_create
MPI_Keyval_free
MPI_Type_create_resized_c
MPI_Type_get_extent_c
MPI_Type_get_true_extent_c" comm -23 in_c in_f08
