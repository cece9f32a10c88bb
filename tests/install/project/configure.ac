AC_INIT([sum], [1])
AC_PROG_CC
AC_SEARCH_LIBS([MPI_Init], [mpi], [], [AC_MSG_ERROR([no MPI library])])
AC_CHECK_FUNCS([MPI_Comm_f2c MPI_Type_struct])
AC_CHECK_HEADER([mpi.h], [], [], [/* nothing first */])
AC_OUTPUT
