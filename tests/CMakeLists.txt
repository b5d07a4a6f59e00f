find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# tutti_add_test(name SOURCES ... LIBRARIES ...) builds build/bin/test-<name> from GoogleTest files.
function(tutti_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  tutti_configure(test-${name})
  # Tests spend their time in the libraries, and compile much sooner without optimisation.
  target_compile_options(test-${name} PRIVATE -O0)
  target_link_libraries(test-${name} PRIVATE
    ${arg_LIBRARIES} tutti-test-support GTest::gmock_main rapidcheck)
  add_test(NAME ${name} COMMAND test-${name} --gtest_brief=1)
  # RC_PARAMS from the caller comes later, and so wins: "seed=7 max_success=5000".
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT_MODIFICATION "RC_PARAMS=string_prepend:seed=1 ")
endfunction()

add_subdirectory(support)
add_subdirectory(algorithms)
add_subdirectory(real)
if(TUTTI_WITH_SIMGRID)
  add_subdirectory(sim)
  add_subdirectory(verify)
  add_subdirectory(scenarios)
  add_subdirectory(usage)
  add_subdirectory(fuzz)
endif()
