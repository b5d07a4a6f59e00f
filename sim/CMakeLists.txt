find_package(Boost CONFIG REQUIRED COMPONENTS context)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS model/*.cpp formats/*.cpp)
tutti_add_library(topology SOURCES ${sources} HEADERS model/include
  PUBLIC tutti::algorithms PRIVATE tutti::yaml Boost::headers ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS run/*.cpp predict/*.cpp)
tutti_add_library(sim SOURCES ${sources} engine/fiber.cpp
  PUBLIC tutti::algorithms tutti::topology PRIVATE Boost::context)
if(NOT TUTTI_WITH_SIMGRID)
  target_sources(tutti-sim PRIVATE engine/no_simgrid.cpp)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid>=3.32)
target_sources(tutti-sim PRIVATE engine/engine.cpp)
target_link_libraries(tutti-sim PRIVATE PkgConfig::SimGrid)

# The importer of SimGrid XML loads this when it meets such a file.
add_library(tutti-simgrid-platform MODULE engine/platform.cpp)
tutti_strict(tutti-simgrid-platform)
target_include_directories(tutti-simgrid-platform PRIVATE model/include)
target_link_libraries(tutti-simgrid-platform PRIVATE tutti::algorithms PkgConfig::SimGrid)
add_dependencies(tutti-topology tutti-simgrid-platform)
install(TARGETS tutti-simgrid-platform LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
