find_package(hwy REQUIRED)
find_package(cereal REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
tutti_add_library(algorithms SOURCES ${sources} PUBLIC cereal::cereal PRIVATE hwy::hwy)
tutti_optimise_together(algorithms allreduce/recursive_doubling.cpp
  core/channel.cpp core/endpoint.cpp core/pool.cpp core/request.cpp
  communicator/basic_communicator.cpp communicator/context.cpp communicator/session.cpp)
