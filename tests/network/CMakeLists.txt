add_executable(traffic traffic.cpp)
target_link_libraries(traffic PRIVATE mpi_abi)
target_compile_options(traffic PRIVATE -O2)
add_executable(sniffer sniffer.cpp)
target_compile_options(sniffer PRIVATE -O2)

function(minimpi_add_network_test case)
    minimpi_add_test(network.${case} ${CMAKE_CURRENT_SOURCE_DIR}/run ${MINIMPI_BIN_DIR}/mpirun $<TARGET_FILE:traffic>
                     ${case} ${ARGN})
    set_tests_properties(network.${case} PROPERTIES LABELS network)
endfunction()

foreach(case misleading_addresses ipv6_only chosen_interface_and_ports calls_one_way rail_goes_silent rail_comes_back
             hosts_differ packets_are_damaged rank_is_stopped firewall long_packets_vanish host_is_lost)
    minimpi_add_network_test(${case})
endforeach()
minimpi_add_network_test(soak 6)

if(MINIMPI_OFI)
    minimpi_add_network_test(rdma_on_some_hosts $<TARGET_FILE_DIR:strict_libfabric>)
    minimpi_add_network_test(ofi_goes_silent)
endif()
minimpi_add_network_test(spawn $<TARGET_FILE:dynamic_actor>)
minimpi_add_network_test(separate_jobs $<TARGET_FILE:dynamic_actor>)
minimpi_add_network_test(wire_is_private $<TARGET_FILE:sniffer> $<TARGET_FILE:dynamic_actor>)
foreach(chapter rma io)
    minimpi_add_test(network.${chapter} ${CMAKE_CURRENT_SOURCE_DIR}/run ${MINIMPI_BIN_DIR}/mpirun $<TARGET_FILE:traffic>
                     across_hosts $<TARGET_FILE:${chapter}_tests>)
    set_tests_properties(network.${chapter} PROPERTIES LABELS network)
endforeach()
