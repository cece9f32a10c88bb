#!/bin/bash
# Sentinels have one address, also in libraries that are loaded late and do not see each other, as Python loads them.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

cat >plugin.f90 <<'END'
integer function total() bind(C)
    include 'mpif.h'
    total = 7
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
end function
END
cat >host.c <<'END'
#include <dlfcn.h>
#include <mpi.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    for (int index = 1; index < argc; ++index) {
        int (*total)(void) = (int (*)(void))dlsym(dlopen(argv[index], RTLD_NOW | RTLD_LOCAL), "total");
        if (total() != 14) MPI_Abort(MPI_COMM_WORLD, index);
    }
    return MPI_Finalize();
}
END
mpicc host.c -o host -ldl
mpifort -shared -fPIC plugin.f90 -o first.so
mpifort -shared -fPIC plugin.f90 -o second.so -Wl,-Bsymbolic
sed -i "s/include 'mpif.h'/use mpi_f08/" plugin.f90
mpifort -shared -fPIC plugin.f90 -o third.so
expect_output "" mpirun -n 2 ./host ./first.so ./second.so ./third.so
