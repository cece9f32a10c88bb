/* Uses the names that the standard ABI leaves out. Valid as C89 and as C++98. */
#include <assert.h>
#include <mpi.h>

static int errors_handled;

static void count_error(MPI_Comm* comm, int* code, ...) { errors_handled += *comm == MPI_COMM_WORLD && *code != 0; }

static void check_bounds(MPI_Datatype type, MPI_Aint lower, MPI_Aint upper) {
    MPI_Aint lb, ub, extent;
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    MPI_Type_extent(type, &extent);
    assert(lb == lower && ub == upper && extent == upper - lower);
    assert(MPI_Type_f2c(MPI_Type_c2f(type)) == type);
    MPI_Type_free(&type);
}

static void check_datatypes(void) {
    int lengths[2] = {1, 2};
    MPI_Aint displacements[2] = {8, 16};
    MPI_Datatype types[2] = {MPI_DOUBLE, MPI_CHAR};
    MPI_Datatype type;
    MPI_Aint address;
    MPI_Type_struct(2, lengths, displacements, types, &type);
    check_bounds(type, 8, 24);
    MPI_Type_hindexed(2, lengths, displacements, MPI_INT, &type);
    check_bounds(type, 8, 24);
    MPI_Type_hvector(3, 1, -8, MPI_INT, &type);
    check_bounds(type, -16, 4);
    types[1] = MPI_UB;
    displacements[1] = 17;
    MPI_Type_struct(2, lengths, displacements, types, &type);
    check_bounds(type, 8, 17);
    types[1] = MPI_LB;
    displacements[1] = 0;
    MPI_Type_struct(2, lengths, displacements, types, &type);
    check_bounds(type, 0, 16);
    MPI_Address(lengths, &address);
    assert(address == (MPI_Aint)lengths);
}

static void check_error_handlers(void) {
    MPI_Handler_function* function = count_error;
    MPI_Errhandler set, got;
    MPI_Errhandler_create(function, &set);
    MPI_Errhandler_set(MPI_COMM_WORLD, set);
    MPI_Errhandler_get(MPI_COMM_WORLD, &got);
    assert(MPI_Errhandler_f2c(MPI_Errhandler_c2f(got)) == set);
    MPI_Send(0, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
    assert(errors_handled == 1);
}

static void check_status(void) {
    int sent[3] = {1, 2, 3}, received[3], count;
    MPI_Fint fortran[MPI_F_STATUS_SIZE];
    MPI_Status status, copy;
    MPI_Sendrecv(sent, 3, MPI_INT, 0, 7, received, 3, MPI_INT, 0, 7, MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_SELF)),
                 &status);
    MPI_Status_c2f(&status, fortran);
    assert(fortran[MPI_F_SOURCE] == 0 && fortran[MPI_F_TAG] == 7);
    MPI_Status_f2c(fortran, &copy);
    MPI_Get_count(&copy, MPI_INT, &count);
    assert(count == 3);
    assert(MPI_Status_c2f(MPI_STATUS_IGNORE, fortran) == MPI_ERR_ARG);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    check_datatypes();
    check_error_handlers();
    check_status();
    return MPI_Finalize();
}
