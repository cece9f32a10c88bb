find_package(fmt 9 REQUIRED GLOBAL)
find_package(Threads REQUIRED GLOBAL)

minimpi_add_layer(support USES Threads::Threads)

# Only text.cpp holds fmt's code; see text.hpp.
target_include_directories(minimpi_support SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(text.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS MINIMPI_VERSION="${PROJECT_VERSION}"
                                                   SKIP_UNITY_BUILD_INCLUSION ON)

# For crypto/. libsodium is static and libgcrypt is loaded when it is used, so that a job on one host loads neither.
find_library(MINIMPI_SODIUM_LIBRARY libsodium.a REQUIRED)
find_path(MINIMPI_SODIUM_INCLUDE_DIR sodium.h REQUIRED)
find_path(MINIMPI_GCRYPT_INCLUDE_DIR gcrypt.h REQUIRED)
target_include_directories(minimpi_support SYSTEM PRIVATE ${MINIMPI_SODIUM_INCLUDE_DIR} ${MINIMPI_GCRYPT_INCLUDE_DIR})
target_link_libraries(minimpi_support PRIVATE ${MINIMPI_SODIUM_LIBRARY} ${CMAKE_DL_LIBS})
