minimpi_add_mpi_tests(threads RANKS 3 USES Threads::Threads)
set_tests_properties(mpi.threads.shm.3 PROPERTIES ENVIRONMENT "TEST_THREAD_MULTIPLE=1;MINIMPI_VCIS=0")
set_tests_properties(mpi.threads.tcp.3 PROPERTIES ENVIRONMENT TEST_THREAD_MULTIPLE=1)

# With one VCI fewer than threads, two of those share one.
minimpi_add_test(mpi.threads.vcis.2 ${MINIMPI_BIN_DIR}/mpirun -n 2 -x TEST_THREAD_MULTIPLE=1 -x MINIMPI_VCIS=3
                 -x TEST_THREADS_IN_PARALLEL=1 $<TARGET_FILE:threads_tests>)

add_subdirectory(signals)
add_subdirectory(unannounced)
