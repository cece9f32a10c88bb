minimpi_add_mpi_tests(p2p RANKS 2 5)

# Containers often forbid single copy.
minimpi_add_test(mpi.p2p.rings_only.3 ${MINIMPI_BIN_DIR}/mpirun -n 3 -x MINIMPI_SINGLE_COPY=off $<TARGET_FILE:p2p_tests>)

# The ranks that start first have VCIs, so the last, which wants none, has to use them too.
minimpi_add_test(mpi.p2p.vcis.3 ${MINIMPI_BIN_DIR}/mpirun -n 2 env TEST_THREAD_MULTIPLE=1 MINIMPI_VCIS=3 $<TARGET_FILE:p2p_tests>
                 : -n 1 sh -c "sleep 0.5 && exec \"$0\"" $<TARGET_FILE:p2p_tests>)
