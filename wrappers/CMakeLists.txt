# How other projects' builds find MiniMPI: compiler wrappers and pkg-config files. None holds an absolute path.

# minimpi_add_wrappers(VARIABLE COMPILER NAME...)
# VARIABLE, CC, CXX or FC, ends the names of the environment variables that choose another compiler.
function(minimpi_add_wrappers variable compiler)
    string(TOLOWER ${variable} option)
    if(variable STREQUAL FC)
        set(language_name Fortran)
        set(generic_compiler gfortran)
        set(manual mpifort)
        set(fortran_libraries "mpi_modules mpi_fortran ")
    else()
        string(REPLACE CC C language_name ${variable})
        string(REPLACE XX ++ language_name ${language_name})
        string(REPLACE xx ++ generic_compiler ${option})
        set(manual mpicc)
    endif()
    foreach(name ${ARGN})
        configure_file(wrapper.sh.in ${MINIMPI_BIN_DIR}/${name} @ONLY)
        install(PROGRAMS ${MINIMPI_BIN_DIR}/${name} DESTINATION bin)
    endforeach()
endfunction()

# Meson tries every name that it knows and takes the highest version, and CMake and configure scripts may prefer the name
# for their compiler. So any name that is missing here lets another MPI further down PATH into a build.
minimpi_add_wrappers(CC cc mpicc mpicc_abi)
minimpi_add_wrappers(CXX c++ mpicxx mpic++ mpiCC mpicxx_abi)
minimpi_add_wrappers(CC gcc mpigcc)
minimpi_add_wrappers(CXX g++ mpigxx mpig++)
minimpi_add_wrappers(CC icc mpiicc)
minimpi_add_wrappers(CXX icpc mpiicpc)
minimpi_add_wrappers(CC icx mpiicx)
minimpi_add_wrappers(CXX icpx mpiicpx)
minimpi_add_wrappers(FC gfortran mpifort mpif90 mpif77 mpifc)
minimpi_add_wrappers(FC ifort mpiifort)
minimpi_add_wrappers(FC ifx mpiifx)

# minimpi_add_packages(TEMPLATE NAME...)
function(minimpi_add_packages template)
    foreach(package ${ARGN})
        configure_file(${template} ${MINIMPI_LIB_DIR}/pkgconfig/${package}.pc @ONLY)
        install(FILES ${MINIMPI_LIB_DIR}/pkgconfig/${package}.pc DESTINATION lib/pkgconfig)
    endforeach()
endfunction()

# Likewise: Debian's names, Open MPI's, which are the only ones that Meson asks for, and MPICH's.
minimpi_add_packages(mpi.pc.in minimpi mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich)

if(TARGET fortran_modules)
    set(module_library "-L\${fmoddir} -lmpi_modules ")
    # As find-modules does, where the compiler has that flag.
    execute_process(COMMAND ${MINIMPI_FORTRAN_COMPILER} -fallow-argument-mismatch -E -cpp -x f95 /dev/null
                    RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
    if(NOT refused)
        set(fortran_flags -fallow-argument-mismatch)
    endif()
endif()
minimpi_add_packages(mpi-fort.pc.in mpi-fort ompi-fort ompi-f77 ompi-f90)
