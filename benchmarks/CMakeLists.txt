# benchmarks/compare builds its own copies. This one keeps the sources compiling, and is there to profile.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(benchmark ${sources})
target_link_libraries(benchmark PRIVATE mpi_abi)
set_target_properties(benchmark PROPERTIES UNITY_BUILD OFF)

add_executable(footprint memory/footprint.c)
target_link_libraries(footprint PRIVATE mpi_abi)

add_executable(growth growth/growth.c)
target_link_libraries(growth PRIVATE mpi_abi)

add_executable(message_rate threads/message_rate.c)
target_link_libraries(message_rate PRIVATE mpi_abi Threads::Threads)

add_executable(call_cost foreign/call_cost.c)
target_link_libraries(call_cost PRIVATE ${CMAKE_DL_LIBS})
