find_package(hwy REQUIRED)
find_package(cereal REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tutti_add_library(algorithms SOURCES ${sources} PUBLIC cereal::cereal PRIVATE hwy::hwy)
