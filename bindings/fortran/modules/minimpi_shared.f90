! What the modules mpi and mpi_f08 have in common.
module minimpi_shared
    implicit none

    include 'shared_constants.inc'
    include 'handle_types.inc'

    type, bind(C) :: MPI_Status
        integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR
        integer :: MPI_internal(MPI_STATUS_SIZE - 3)
    end type

    interface MPI_Status_f2f08
        subroutine MPI_Status_f2f08_f08(f_status, f08_status, ierror)
            import
            integer, intent(in) :: f_status(MPI_STATUS_SIZE)
            type(MPI_Status), intent(out) :: f08_status
            integer, optional, intent(out) :: ierror
        end subroutine
    end interface

    interface MPI_Status_f082f
        subroutine MPI_Status_f082f_f08(f08_status, f_status, ierror)
            import
            type(MPI_Status), intent(in) :: f08_status
            integer, intent(out) :: f_status(MPI_STATUS_SIZE)
            integer, optional, intent(out) :: ierror
        end subroutine
    end interface

    procedure(MPI_Status_f2f08_f08) :: PMPI_Status_f2f08
    procedure(MPI_Status_f082f_f08) :: PMPI_Status_f082f

    interface
        subroutine MPI_Sizeof(x, size, ierror) bind(C, name="MPI_Sizeof")
            type(*), dimension(..), intent(in) :: x
            integer, intent(out) :: size
            integer, optional, intent(out) :: ierror
        end subroutine

        subroutine PMPI_Sizeof(x, size, ierror) bind(C, name="PMPI_Sizeof")
            type(*), dimension(..), intent(in) :: x
            integer, intent(out) :: size
            integer, optional, intent(out) :: ierror
        end subroutine
    end interface
end module
