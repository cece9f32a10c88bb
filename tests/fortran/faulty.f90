! Prints, and then goes wrong in the way that its argument names. reports.sh finds the lines by their comments.
program faulty
    use mpi_f08
    implicit none
    character(len=20) :: fault
    integer :: rank, table(2, 4)
    real :: x
    type(MPI_Request) :: request

    call get_command_argument(1, fault)
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    print '(a, i0)', 'last words of rank ', rank
    call MPI_Barrier(MPI_COMM_WORLD) ! traced
    table = 0
    select case (fault)
    case ('deadlock')
        call MPI_Recv(table(1, :), 4, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! deadlock
    case ('error')
        if (rank == 0) call MPI_Send(rank, 1, MPI_INTEGER, 5, 0, MPI_COMM_WORLD) ! error
        ! This rank is killed outside MPI.
        call sleep(100)
    case ('check')
        call MPI_Irecv(x, 1, MPI_REAL, rank, 0, MPI_COMM_WORLD, request) ! check
        call MPI_Send(rank, 1, MPI_INTEGER, rank, 0, MPI_COMM_WORLD)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
    case ('abort')
        call MPI_Abort(MPI_COMM_WORLD, 3)
    end select
    call MPI_Finalize()
end program
