file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(algorithms SOURCES ${sources} LIBRARIES tutti::algorithms)
