add_subdirectory(model)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_test(sim SOURCES ${sources} LIBRARIES tutti::sim tutti::yaml)
