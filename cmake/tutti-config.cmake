include(CMakeFindDependencyMacro)
find_dependency(cereal)
include(${CMAKE_CURRENT_LIST_DIR}/tutti-targets.cmake)
