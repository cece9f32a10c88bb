/* The names of minimpi/legacy.h as symbols, for link tests and other code that does not include mpi.h. They are weak,
 * since many programs define some of them themselves. */
#define SYMBOL __attribute__((weak, visibility("default")))
#define MINIMPI_INLINE SYMBOL
#include <mpi.h>

/* The header renames these. */
#undef MPI_Address
#undef MPI_Errhandler_create
#undef MPI_Errhandler_get
#undef MPI_Errhandler_set
#undef MPI_Type_hindexed
#undef MPI_Type_hvector
#undef MPI_Type_struct

SYMBOL int MPI_Address(const void* location, MPI_Aint* address) { return MPI_Get_address(location, address); }

SYMBOL int MPI_Errhandler_create(MPI_Handler_function* function, MPI_Errhandler* errhandler) {
    return MPI_Comm_create_errhandler(function, errhandler);
}

SYMBOL int MPI_Errhandler_get(MPI_Comm comm, MPI_Errhandler* errhandler) {
    return MPI_Comm_get_errhandler(comm, errhandler);
}

SYMBOL int MPI_Errhandler_set(MPI_Comm comm, MPI_Errhandler errhandler) {
    return MPI_Comm_set_errhandler(comm, errhandler);
}

SYMBOL int MPI_Type_hindexed(int count, const int lengths[], const MPI_Aint displacements[], MPI_Datatype oldtype,
                             MPI_Datatype* newtype) {
    return MPI_Type_create_hindexed(count, lengths, displacements, oldtype, newtype);
}

SYMBOL int MPI_Type_hvector(int count, int length, MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype* newtype) {
    return MPI_Type_create_hvector(count, length, stride, oldtype, newtype);
}

SYMBOL int MPI_Type_struct(int count, const int lengths[], const MPI_Aint displacements[], const MPI_Datatype types[],
                           MPI_Datatype* newtype) {
    return MPI_Type_create_struct(count, lengths, displacements, types, newtype);
}
