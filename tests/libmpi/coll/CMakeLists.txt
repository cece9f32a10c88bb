minimpi_add_mpi_tests(coll RANKS 1 2 5)

# Sanitizers have allocators of their own.
if(NOT MINIMPI_SANITIZE)
    add_executable(starved_collectives starved_collectives.cpp)
    target_link_libraries(starved_collectives PRIVATE mpi_abi)
    minimpi_add_test(mpi.coll.starved ${CMAKE_CURRENT_SOURCE_DIR}/starve-each ${MINIMPI_BIN_DIR}/mpirun
                     $<TARGET_FILE:starved_collectives>)
endif()
