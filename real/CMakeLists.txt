find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(mpi|preload)/")
tutti_add_library(real SOURCES ${sources} PUBLIC tutti::algorithms
  PRIVATE Threads::Threads nlohmann_json::nlohmann_json PkgConfig::sodium ${CMAKE_DL_LIBS})
tutti_optimise_together(real job/link_endpoint.cpp wire/*.cpp shm/shm.cpp)
if(TUTTI_WITH_MPI)
  add_subdirectory(mpi)
endif()
