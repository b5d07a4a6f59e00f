file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(irregular SOURCES ${sources}
  LIBRARIES tutti::scenarios tutti::verify tutti::sim tutti::yaml)
add_dependencies(test-irregular tutti)
