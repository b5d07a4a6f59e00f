find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# tutti_add_test(name SOURCES ... LIBRARIES ...) builds build/bin/test-<name> from GoogleTest files.
# With SHARDS N, its cases are divided among N tests, which can run in parallel.
function(tutti_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SHARDS" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  tutti_configure(test-${name})
  # Tests spend their time in the libraries, and compile much sooner without optimisation.
  target_compile_options(test-${name} PRIVATE -O0)
  target_link_libraries(test-${name} PRIVATE
    ${arg_LIBRARIES} tutti-test-support GTest::gmock_main rapidcheck)
  if(NOT arg_SHARDS)
    set(arg_SHARDS 1)
  endif()
  math(EXPR last "${arg_SHARDS} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${name}.${shard} COMMAND test-${name} --gtest_brief=1)
    # RC_PARAMS from the caller comes later, and so wins: "seed=7 max_success=5000".
    set_tests_properties(${name}.${shard} PROPERTIES TIMEOUT 1800
      ENVIRONMENT "GTEST_TOTAL_SHARDS=${arg_SHARDS};GTEST_SHARD_INDEX=${shard}"
      ENVIRONMENT_MODIFICATION "RC_PARAMS=string_prepend:seed=1 ")
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(algorithms)
add_subdirectory(real)
add_subdirectory(layout)
add_test(NAME apt-lock COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/usage/apt_lock.sh)
add_test(NAME quiet-demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/usage/quiet_demo.sh)
if(TUTTI_WITH_SIMGRID)
  add_subdirectory(sim)
  add_subdirectory(verify)
  add_subdirectory(irregular)
  add_subdirectory(scenarios)
  add_subdirectory(usage)
  add_subdirectory(fuzz)
  if(TUTTI_BUILD_PYTHON)
    add_subdirectory(python)
  endif()
endif()
