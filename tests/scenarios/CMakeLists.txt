find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(scenarios SHARDS 4 SOURCES ${sources}
  LIBRARIES tutti::scenarios tutti::sim tutti::yaml nlohmann_json::nlohmann_json)
tutti_add_plugin(test-dying plugins/dying.cpp)
add_dependencies(test-scenarios tutti test-dying two-shot)
add_subdirectory(accuracy)
add_subdirectory(design)
add_subdirectory(recording)
