cmake_minimum_required(VERSION 3.18)
project(Halo LANGUAGES C Fortran)

set(MPI_DETERMINE_LIBRARY_VERSION ON)
find_package(MPI 5.0 REQUIRED)
if(NOT MPI_Fortran_LIBRARY_VERSION_STRING MATCHES "^MiniMPI")
    message(FATAL_ERROR "Found ${MPI_Fortran_LIBRARY_VERSION_STRING}")
endif()
if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE AND MPI_Fortran_HAVE_F08_MODULE))
    message(FATAL_ERROR "A binding is missing")
endif()

add_executable(halo halo.f90)
target_link_libraries(halo PRIVATE MPI::MPI_Fortran)
