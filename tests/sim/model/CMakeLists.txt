file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(topology SOURCES ${sources} LIBRARIES tutti::topology tutti::yaml)
