# tutti as strangers meet it: the examples, the docs' commands and code, and an installed copy.
tutti_add_test(examples SOURCES examples_test.cpp LIBRARIES tutti::algorithms)

# These compile programs of their own, which the sanitizers' runtime would not be linked into.
if(NOT TUTTI_SANITIZE)
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  # Its walk-through runs the preload library under Open MPI's mpirun.
  if(NOT TARGET tutti::mpi OR MPI_EXECUTABLE_SUFFIX STREQUAL .mpich)
    list(FILTER pages EXCLUDE REGEX "/recording\\.md$")
  endif()
  add_test(NAME docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs.sh ${PROJECT_BINARY_DIR} ${pages})
  add_test(NAME docs-faults COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs_faults.sh ${PROJECT_BINARY_DIR})
  add_test(NAME warnings COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/warnings.sh)
  add_test(NAME mistakes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mistakes.sh)
  set_tests_properties(installed docs warnings mistakes PROPERTIES TIMEOUT 900 COST 100
    ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()
