minimpi_add_mpi_tests(unannounced_threads RANKS 2 USES Threads::Threads)
