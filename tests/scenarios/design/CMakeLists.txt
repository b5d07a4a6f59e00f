file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(design SOURCES ${sources}
  LIBRARIES tutti::scenarios tutti::yaml nlohmann_json::nlohmann_json)
add_dependencies(test-design tutti test-dying)
