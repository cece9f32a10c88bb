! The body of a loop of call_cost.f90. It reads the same in both modules.
integer, value :: workload, steps
integer :: step, rank, error
real(8), asynchronous :: out(1), in(1)

out = 1
do step = 1, steps
    select case (workload)
    case (1)
        call MPI_Comm_rank(MPI_COMM_SELF, rank, error)
    case (2)
        call MPI_Send(out, 1, MPI_REAL8, MPI_PROC_NULL, 0, MPI_COMM_SELF, error)
    case (3)
        call MPI_Allreduce(out, in, 1, MPI_REAL8, MPI_SUM, MPI_COMM_SELF, error)
    case default
        call MPI_Irecv(in, 1, MPI_REAL8, 0, 0, MPI_COMM_SELF, requests(1), error)
        call MPI_Isend(out, 1, MPI_REAL8, 0, 0, MPI_COMM_SELF, requests(2), error)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    end select
end do
