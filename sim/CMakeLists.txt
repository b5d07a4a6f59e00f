add_subdirectory(topology)

find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tutti_add_library(sim SOURCES ${sources}
  PUBLIC tutti::algorithms tutti::topology PRIVATE PkgConfig::SimGrid)
