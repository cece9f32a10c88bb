add_executable(subject subject.c)
target_link_libraries(subject PRIVATE mpi_abi)
target_compile_options(subject PRIVATE -g)

find_package(nlohmann_json 3.7 REQUIRED)
minimpi_add_unit_tests(check USES process_runner nlohmann_json::nlohmann_json)
target_compile_definitions(check_tests PRIVATE SUBJECT="$<TARGET_FILE:subject>")
add_dependencies(check_tests subject mpirun)

# Large correct programs must raise no alarm.
minimpi_add_test(check.coll ${MINIMPI_BIN_DIR}/mpirun -n 3 --check $<TARGET_FILE:coll_tests> "~[misuse]")
minimpi_add_test(check.rma ${MINIMPI_BIN_DIR}/mpirun -n 3 --check $<TARGET_FILE:rma_tests>)
