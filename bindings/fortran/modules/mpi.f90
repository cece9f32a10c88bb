! The binding of mpif.h, with interfaces.
module mpi
    use, intrinsic :: iso_c_binding, only: c_ptr
    use minimpi_shared
    implicit none
    private :: c_ptr

    include 'mpi_constants.inc'
    include 'mpi_interfaces.inc'

    interface
        subroutine MPI_F_sync_reg(buf)
            integer, target :: buf(*)
            !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
            !DEC$ ATTRIBUTES NO_ARG_CHECK :: buf
            !DIR$ IGNORE_TKR buf
        end subroutine

        subroutine PMPI_F_sync_reg(buf)
            integer, target :: buf(*)
            !GCC$ ATTRIBUTES NO_ARG_CHECK :: buf
            !DEC$ ATTRIBUTES NO_ARG_CHECK :: buf
            !DIR$ IGNORE_TKR buf
        end subroutine
    end interface
end module
