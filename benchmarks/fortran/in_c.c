/* The loops of call_cost.f90, in C. */
#include <mpi.h>

void loop_in_c(int workload, int steps);

void loop_in_c(int workload, int steps) {
    int rank = 0;
    double out[1] = {1};
    double in[1] = {0};
    MPI_Request requests[2];
    for (int step = 0; step < steps; step++) {
        switch (workload) {
            case 1: MPI_Comm_rank(MPI_COMM_SELF, &rank); break;
            case 2: MPI_Send(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_SELF); break;
            case 3: MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF); break;
            default:
                MPI_Irecv(in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[0]);
                MPI_Isend(out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[1]);
                MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
    }
}
