minimpi_add_mpi_tests(signal_handlers RANKS 1 USES Threads::Threads)
