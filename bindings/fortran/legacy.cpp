// The calls that MPI 3.0 removed, but old programs use. Their addresses and sizes are default integers.
#include <algorithm>
#include <vector>

#include "bindings/fortran/arguments.hpp"

namespace minimpi::fortran {
namespace {

std::vector<MPI_Aint> widened(const int* numbers, const int* count) { return {numbers, numbers + std::max(*count, 0)}; }

void ask(auto* c_function, const int* datatype, int* result, int* ierror) {
    MPI_Aint bytes = 0;
    give(ierror, c_function(to_handle<MPI_Datatype>(datatype), &bytes));
    *result = static_cast<int>(bytes);
}

}  // namespace

/// The low half of the address, which gives the right differences within one structure.
MINIMPI_FORTRAN void pmpi_address_(const void* location, int* address, int* ierror) {
    MPI_Aint whole = 0;
    give(ierror, PMPI_Get_address(to_buffer(location), &whole));
    *address = static_cast<int>(whole);
}
MINIMPI_FORTRAN_PROFILED(mpi_address_);

MINIMPI_FORTRAN void pmpi_errhandler_create_(MPI_Comm_errhandler_function* function, int* errhandler, int* ierror) {
    give(ierror, PMPI_Comm_create_errhandler(function, OutHandle<MPI_Errhandler>(errhandler)));
}
MINIMPI_FORTRAN_PROFILED(mpi_errhandler_create_);

MINIMPI_FORTRAN void pmpi_errhandler_get_(const int* comm, int* errhandler, int* ierror) {
    give(ierror, PMPI_Comm_get_errhandler(to_handle<MPI_Comm>(comm), OutHandle<MPI_Errhandler>(errhandler)));
}
MINIMPI_FORTRAN_PROFILED(mpi_errhandler_get_);

MINIMPI_FORTRAN void pmpi_errhandler_set_(const int* comm, const int* errhandler, int* ierror) {
    give(ierror, PMPI_Comm_set_errhandler(to_handle<MPI_Comm>(comm), to_handle<MPI_Errhandler>(errhandler)));
}
MINIMPI_FORTRAN_PROFILED(mpi_errhandler_set_);

MINIMPI_FORTRAN void pmpi_type_extent_(const int* datatype, int* extent, int* ierror) {
    ask(MPI_Type_extent, datatype, extent, ierror);
}
MINIMPI_FORTRAN_PROFILED(mpi_type_extent_);

MINIMPI_FORTRAN void pmpi_type_lb_(const int* datatype, int* displacement, int* ierror) {
    ask(MPI_Type_lb, datatype, displacement, ierror);
}
MINIMPI_FORTRAN_PROFILED(mpi_type_lb_);

MINIMPI_FORTRAN void pmpi_type_ub_(const int* datatype, int* displacement, int* ierror) {
    ask(MPI_Type_ub, datatype, displacement, ierror);
}
MINIMPI_FORTRAN_PROFILED(mpi_type_ub_);

MINIMPI_FORTRAN void pmpi_type_hvector_(const int* count, const int* length, const int* stride, const int* oldtype,
                                        int* newtype, int* ierror) {
    give(ierror, PMPI_Type_create_hvector(*count, *length, *stride, to_handle<MPI_Datatype>(oldtype),
                                          OutHandle<MPI_Datatype>(newtype)));
}
MINIMPI_FORTRAN_PROFILED(mpi_type_hvector_);

MINIMPI_FORTRAN void pmpi_type_hindexed_(const int* count, const int* lengths, const int* displacements,
                                         const int* oldtype, int* newtype, int* ierror) {
    give(ierror, PMPI_Type_create_hindexed(*count, lengths, widened(displacements, count).data(),
                                           to_handle<MPI_Datatype>(oldtype), OutHandle<MPI_Datatype>(newtype)));
}
MINIMPI_FORTRAN_PROFILED(mpi_type_hindexed_);

MINIMPI_FORTRAN void pmpi_type_struct_(const int* count, const int* lengths, const int* displacements, const int* types,
                                       int* newtype, int* ierror) {
    give(ierror,
         PMPI_Type_create_struct(*count, lengths, widened(displacements, count).data(),
                                 Handles<MPI_Datatype, const int>(types, *count), OutHandle<MPI_Datatype>(newtype)));
}
MINIMPI_FORTRAN_PROFILED(mpi_type_struct_);

}  // namespace minimpi::fortran
