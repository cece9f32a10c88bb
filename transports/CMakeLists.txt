minimpi_add_layer(transports USES minimpi_support)
# In one unit, so that the way of a frame can be inlined across files.
set_target_properties(minimpi_transports PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# A transport that needs more than its source files says so in its own folder.
foreach(transport IN LISTS MINIMPI_TRANSPORTS)
    include(${transport}/Build.cmake OPTIONAL)
endforeach()
