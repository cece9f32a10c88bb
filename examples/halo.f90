! heat.c in Fortran: the steady temperature of a square plate whose top edge is at 100 degrees and whose other edges are
! at 0. Each rank relaxes a band of rows. A row is not contiguous in Fortran, and mpi_f08 sends it as it is.
program halo
    use mpi_f08
    implicit none
    integer, parameter :: side = 24
    real(8), parameter :: tolerance = 1d-6
    ! Rows 1 to `rows` are this rank's. Rows 0 and `rows` + 1, the halo, mirror its neighbours'.
    real(8), allocatable, asynchronous :: band(:, :)
    real(8), allocatable :: next(:, :)
    real(8) :: change, total
    type(MPI_Request) :: requests(4)
    integer :: rank, ranks, rows, above, below

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    if (ranks > side) error stop 'halo runs on at most 24 ranks'
    rows = side * (rank + 1) / ranks - side * rank / ranks
    above = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    below = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)

    allocate (band(0:rows + 1, 0:side + 1), source=0d0)
    if (rank == 0) band(0, 1:side) = 100

    change = 100
    do while (change > tolerance)
        call MPI_Irecv(band(0, 1:side), side, MPI_REAL8, above, 0, MPI_COMM_WORLD, requests(1))
        call MPI_Irecv(band(rows + 1, 1:side), side, MPI_REAL8, below, 0, MPI_COMM_WORLD, requests(2))
        call MPI_Isend(band(1, 1:side), side, MPI_REAL8, above, 0, MPI_COMM_WORLD, requests(3))
        call MPI_Isend(band(rows, 1:side), side, MPI_REAL8, below, 0, MPI_COMM_WORLD, requests(4))
        call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)

        next = (band(:rows - 1, 1:side) + band(2:, 1:side) + band(1:rows, :side - 1) + band(1:rows, 2:)) / 4
        change = maxval(next - band(1:rows, 1:side))
        band(1:rows, 1:side) = next
        call MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_REAL8, MPI_MAX, MPI_COMM_WORLD)
    end do

    call MPI_Reduce(sum(band(1:rows, 1:side)), total, 1, MPI_REAL8, MPI_SUM, 0, MPI_COMM_WORLD)
    if (rank == 0) print '(a, f6.3)', 'The mean temperature is ', total / side**2
    call MPI_Finalize()
end program
