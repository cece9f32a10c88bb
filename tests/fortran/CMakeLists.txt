# The Fortran bindings, through mpifort, with each compiler that is supported.

# A program can only link a sanitized library if it is built with the same sanitizer.
if(MINIMPI_SANITIZE)
    return()
endif()

foreach(compiler gfortran flang-new-19)
    foreach(name programs reports cache flags plugins)
        minimpi_add_test(fortran.${name}.${compiler} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR} ${compiler})
    endforeach()
endforeach()
minimpi_add_test(fortran.symbols ${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh ${PROJECT_BINARY_DIR} gfortran)
