add_library(minimpi_header INTERFACE)
target_include_directories(minimpi_header INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${MINIMPI_INCLUDE_DIR})

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.h)
foreach(header IN LISTS headers)
    configure_file(${header} ${MINIMPI_INCLUDE_DIR}/${header} COPYONLY)
endforeach()
install(DIRECTORY ./ DESTINATION include FILES_MATCHING PATTERN *.h)
