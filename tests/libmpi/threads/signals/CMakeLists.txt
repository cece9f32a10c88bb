minimpi_add_mpi_tests(signal_handlers RANKS 1 USES Threads::Threads)
minimpi_add_test(mpi.signal_handlers.vcis.1 ${MINIMPI_BIN_DIR}/mpirun -n 1 -x TEST_THREAD_MULTIPLE=1 -x MINIMPI_VCIS=2
                 $<TARGET_FILE:signal_handlers_tests>)
