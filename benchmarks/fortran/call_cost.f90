! Prints the nanoseconds of a call from C, and how many more it takes through each module. The three take turns, and
! the fastest sample of each counts. mpif.h has the entry points of the module mpi.

subroutine loop_in_mpi(workload, steps) bind(C)
    use mpi
    implicit none
    integer :: requests(2)
    include 'loop.inc'
end subroutine

subroutine loop_in_f08(workload, steps) bind(C)
    use mpi_f08
    implicit none
    type(MPI_Request) :: requests(2)
    include 'loop.inc'
end subroutine

program call_cost
    use mpi_f08
    implicit none
    abstract interface
        subroutine loop(workload, steps) bind(C)
            integer, value :: workload, steps
        end subroutine
    end interface
    procedure(loop), bind(C) :: loop_in_c, loop_in_mpi, loop_in_f08
    integer, parameter :: samples = 200, steps = 10000, calls(4) = [1, 1, 1, 3]
    character(len=24), parameter :: names(4) = [character(len=24) :: 'Comm_rank', 'Send to MPI_PROC_NULL', &
                                                'Allreduce on one rank', 'Irecv, Isend, Waitall']
    real(8) :: best(3)
    integer :: workload, sample

    call MPI_Init()
    print '(24x, 3a9)', 'C', 'mpi', 'mpi_f08'
    do workload = 1, size(names)
        best = huge(best)
        do sample = 1, samples
            best = min(best, [time_of(loop_in_c), time_of(loop_in_mpi), time_of(loop_in_f08)])
        end do
        print '(a, f9.1, sp, 2f9.1)', names(workload), best(1), best(2:) - best(1)
    end do
    call MPI_Finalize()

contains

    real(8) function time_of(run)
        procedure(loop) :: run
        real(8) :: start

        start = MPI_Wtime()
        call run(workload, steps)
        time_of = (MPI_Wtime() - start) * 1d9 / (steps * calls(workload))
    end function
end program
