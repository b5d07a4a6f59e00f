find_package(Python REQUIRED COMPONENTS Interpreter)

foreach(part IN ITEMS studies jobs torch recording docs)
  add_test(NAME python.${part}
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_${part}.py)
  set_tests_properties(python.${part} PROPERTIES TIMEOUT 1800
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
