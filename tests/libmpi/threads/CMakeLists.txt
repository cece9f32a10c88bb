minimpi_add_mpi_tests(threads RANKS 3 USES Threads::Threads)
set_tests_properties(mpi.threads.shm.3 mpi.threads.tcp.3 PROPERTIES ENVIRONMENT TEST_THREAD_MULTIPLE=1)

add_subdirectory(signals)
add_subdirectory(unannounced)
