! Attributes, keys and sentinels that one language makes and the other uses. languages.c is the other half.
module in_c
    use mpi
    implicit none
    integer(MPI_ADDRESS_KIND) :: deleted = 0

    interface
        integer function key_from_c() bind(C)
        end function
        subroutine set_from_c(comm, key, value) bind(C)
            import
            integer :: comm, key
            integer(MPI_ADDRESS_KIND) :: value
        end subroutine
        function read_through_pointer(comm, key) bind(C)
            import
            integer :: comm, key
            integer(MPI_ADDRESS_KIND) :: read_through_pointer
        end function
        integer function duplicate_in_c(comm) bind(C)
            integer :: comm
        end function
        integer function is_ignored(status) bind(C)
            integer :: status(*)
        end function
    end interface

contains

    subroutine add_state(comm, key, state, value, copy, copied, ierror)
        integer :: comm, key, ierror
        integer(MPI_ADDRESS_KIND) :: state, value, copy
        logical :: copied
        copy = value + state
        copied = .true.
        ierror = MPI_SUCCESS
    end subroutine

    subroutine note_deletion(comm, key, value, state, ierror)
        integer :: comm, key, ierror
        integer(MPI_ADDRESS_KIND) :: value, state
        deleted = value
        ierror = MPI_SUCCESS
    end subroutine

end module

program languages
    use in_c
    implicit none
    integer(MPI_ADDRESS_KIND), parameter :: large = 2_MPI_ADDRESS_KIND**40
    integer(MPI_ADDRESS_KIND) :: value
    integer :: original, copy, key, old_key, c_key, status(MPI_STATUS_SIZE), ierror
    logical :: found

    call MPI_Init(ierror)
    call MPI_Comm_dup(MPI_COMM_SELF, original, ierror)
    call MPI_Comm_create_keyval(add_state, note_deletion, key, 5_MPI_ADDRESS_KIND, ierror)
    call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, old_key, 0, ierror)
    c_key = key_from_c()
    call MPI_Comm_set_attr(original, key, large, ierror)
    call MPI_Attr_put(original, old_key, -3, ierror)
    call MPI_Comm_set_attr(original, c_key, large + 1, ierror)
    call expect(read_through_pointer(original, key) == large, 'C gets the address of an integer')

    copy = duplicate_in_c(original)
    call MPI_Comm_free(original, ierror)
    call expect(deleted == large, 'a delete callback')
    call expect(read_through_pointer(copy, key) == large + 5, 'a copy callback that C has set off')
    call MPI_Comm_get_attr(copy, old_key, value, found, ierror)
    call expect(found .and. value == -3, 'a default integer keeps its sign')
    call MPI_Comm_get_attr(copy, c_key, value, found, ierror)
    call expect(found .and. value == large + 1, 'an integer that a callback in C has copied')

    call set_from_c(copy, key, large + 2)
    call MPI_Comm_get_attr(copy, key, value, found, ierror)
    call expect(value == large + 2, 'Fortran gets a pointer as an integer')

    call expect(is_ignored(MPI_STATUS_IGNORE) == 1 .and. is_ignored(status) == 0, 'MPI_F_STATUS_IGNORE')
    call finish()
end program
