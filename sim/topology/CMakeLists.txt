find_package(Boost REQUIRED COMPONENTS graph)
find_package(yaml-cpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tutti_add_library(topology SOURCES ${sources} PUBLIC tutti::algorithms PRIVATE Boost::graph yaml-cpp)
