include(CMakeFindDependencyMacro)
find_dependency(cereal)
# Only those who link tutti::mpi need MPI.
if(CMAKE_C_COMPILER_LOADED)
  find_package(MPI QUIET COMPONENTS C)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/tutti-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/plugin.cmake)
