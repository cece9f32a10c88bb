# What is installed besides programs, libraries and headers, and the packages that `cpack` makes of it all.

install(DIRECTORY docs/man/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
install(FILES LICENSE DESTINATION share/doc/minimpi)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME minimpi)
set(CPACK_PACKAGE_CONTACT "The MiniMPI developers")
set(CPACK_PACKAGE_DESCRIPTION "MiniMPI implements MPI 5.0 for C and Fortran, on the standard ABI.
To use it, put /opt/minimpi/bin first on PATH.")
set(CPACK_PACKAGE_FILE_NAME minimpi-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackagePrefix.cmake)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, libgcrypt20")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, libfabric1, openssh-client")

include(CPack)
