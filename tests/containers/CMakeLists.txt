add_executable(confined confined.c)
target_link_libraries(confined PRIVATE mpi_abi Threads::Threads)

minimpi_add_unit_tests(containers USES process_runner)
target_compile_definitions(containers_tests PRIVATE CONFINED="$<TARGET_FILE:confined>")
add_dependencies(containers_tests confined)
minimpi_add_test(unit.containers.namespaces containers_tests [namespaces])
