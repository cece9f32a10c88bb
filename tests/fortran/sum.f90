! Sums in the default kinds, whatever flags have made of those.
program sum
    use mpi
    implicit none
    integer :: ierror
    real :: x = 1.5
    double precision :: y = 2.5
    complex :: z = (1, 2)

    call MPI_Init(ierror)
    call MPI_Reduce_local(0.25, x, 1, MPI_REAL, MPI_SUM, ierror)
    call MPI_Reduce_local(0.25d0, y, 1, MPI_DOUBLE_PRECISION, MPI_SUM, ierror)
    call MPI_Reduce_local((2.0, 3.0), z, 1, MPI_COMPLEX, MPI_SUM, ierror)
    print '(4f5.2)', x, real(y, 8), z
    call MPI_Finalize(ierror)
end program
