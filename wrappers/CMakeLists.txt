# How other projects' builds find MiniMPI: compiler wrappers and pkg-config files. None holds an absolute path.

# minimpi_add_wrappers(VARIABLE COMPILER NAME...)
# VARIABLE, CC or CXX, ends the names of the environment variables that choose another compiler.
function(minimpi_add_wrappers variable compiler)
    string(TOLOWER ${variable} option)
    string(REPLACE CC C language_name ${variable})
    string(REPLACE XX ++ language_name ${language_name})
    string(REPLACE xx ++ generic_compiler ${option})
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

# Likewise: Debian's names, Open MPI's, which are the only ones that Meson asks for, and MPICH's.
foreach(package minimpi mpi mpi-c mpi-cxx ompi ompi-c ompi-cxx mpich)
    configure_file(mpi.pc.in ${MINIMPI_LIB_DIR}/pkgconfig/${package}.pc @ONLY)
    install(FILES ${MINIMPI_LIB_DIR}/pkgconfig/${package}.pc DESTINATION lib/pkgconfig)
endforeach()
