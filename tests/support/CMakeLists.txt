file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tutti-test-support STATIC ${sources})
tutti_configure(tutti-test-support)
target_link_libraries(tutti-test-support PUBLIC tutti::algorithms)
# Only one file sees the paths, so that ccache can share the others between checkouts.
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "TUTTI_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";TUTTI_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
