file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(verify SHARDS 2 SOURCES ${sources} LIBRARIES tutti::verify tutti::scenarios tutti::yaml)

# A program of its own, because it adds to the registry.
file(GLOB sources CONFIGURE_DEPENDS mutation/*.cpp)
tutti_add_test(mutation SOURCES ${sources} LIBRARIES tutti::verify)

tutti_add_plugin(test-other-version plugins/other_version.cpp)
add_dependencies(test-verify tutti two-shot two-shot-draft test-other-version)
