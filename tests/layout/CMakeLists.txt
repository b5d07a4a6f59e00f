add_test(NAME layout COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_SOURCE_DIR})
add_test(NAME layout-faults COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/faults.sh)
