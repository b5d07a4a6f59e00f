find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(scenarios SHARDS 4 SOURCES ${sources}
  LIBRARIES tutti::scenarios tutti::sim tutti::yaml nlohmann_json::nlohmann_json)
add_dependencies(test-scenarios tutti)
add_subdirectory(accuracy)

