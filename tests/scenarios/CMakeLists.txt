find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(scenarios SOURCES ${sources}
  LIBRARIES tutti::scenarios tutti::topology nlohmann_json::nlohmann_json)
add_dependencies(test-scenarios tutti)
add_subdirectory(accuracy)
# The longest test goes first, or one core would wait for it at the end.
set_tests_properties(scenarios PROPERTIES COST 1000 TIMEOUT 1500)
