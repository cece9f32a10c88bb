find_package(Boost 1.74 REQUIRED)
target_link_libraries(minimpi_transports PRIVATE Boost::headers)
