find_package(Python3 REQUIRED COMPONENTS Interpreter)
minimpi_add_test(unit.bindings ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/bindings
                 ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/table_test.py)
