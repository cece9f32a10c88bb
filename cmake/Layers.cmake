# The build tree has the layout of an installation.
set(MINIMPI_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(MINIMPI_LIB_DIR ${PROJECT_BINARY_DIR}/lib)
set(MINIMPI_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)

# Each folder in transports/ is a transport of that name.
file(GLOB MINIMPI_TRANSPORTS RELATIVE ${PROJECT_SOURCE_DIR}/transports ${PROJECT_SOURCE_DIR}/transports/*)
list(FILTER MINIMPI_TRANSPORTS EXCLUDE REGEX "[.]")

# minimpi_add_layer(NAME [EXCLUDE files...] [USES targets...])
# Makes the static library minimpi_NAME from every source file in and below the calling folder.
function(minimpi_add_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "EXCLUDE;USES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
    list(REMOVE_ITEM sources "" ${layer_EXCLUDE})
    add_library(minimpi_${name} STATIC ${sources})
    target_include_directories(minimpi_${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(minimpi_${name} PUBLIC ${layer_USES})
    target_compile_options(minimpi_${name} PRIVATE ${MINIMPI_PRODUCT_OPTIONS})
endfunction()
