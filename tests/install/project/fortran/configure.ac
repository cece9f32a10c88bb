AC_INIT([halo], [1])
AC_PROG_FC
AC_LANG([Fortran])
AC_SEARCH_LIBS([MPI_Init], [], [], [AC_MSG_ERROR([no MPI library])])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [      use mpi_f08])], [], [AC_MSG_ERROR([no mpi_f08])])
AC_OUTPUT
