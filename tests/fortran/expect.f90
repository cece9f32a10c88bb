! What the test programs share. These are external, so that every binding can use them.

subroutine expect(holds, what)
    use mpi_f08
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (holds) return
    print '(2a)', 'not as expected: ', what
    call MPI_Abort(MPI_COMM_WORLD, 1)
end subroutine

subroutine finish()
    use mpi_f08
    integer :: rank
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Finalize()
    if (rank == 0) print '(a)', 'passed'
end subroutine
