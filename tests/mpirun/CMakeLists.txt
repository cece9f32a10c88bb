add_executable(probe probe.cpp)
target_link_libraries(probe PRIVATE minimpi_oob)
minimpi_link_runtime_privately(probe)
add_executable(sharing_ssh sharing_ssh.cpp)

minimpi_add_unit_tests(mpirun USES minimpi_mpirun process_runner)
target_compile_definitions(mpirun_tests PRIVATE PROBE="$<TARGET_FILE:probe>" DOCS="${PROJECT_SOURCE_DIR}/docs")
add_dependencies(mpirun_tests probe sharing_ssh)
