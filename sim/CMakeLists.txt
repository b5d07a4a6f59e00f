find_package(Boost CONFIG REQUIRED COMPONENTS context)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS model/*.cpp formats/*.cpp)
tutti_add_library(topology SOURCES ${sources} HEADERS model/include
  PUBLIC tutti::algorithms PRIVATE tutti::yaml Boost::headers ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS run/*.cpp predict/*.cpp)
tutti_add_library(sim
  SOURCES ${sources} engine/allocation.cpp engine/fiber.cpp engine/sharing.cpp engine/solver.cpp
    engine/subproblem.cpp
  PUBLIC tutti::algorithms tutti::topology PRIVATE Boost::context ${CMAKE_DL_LIBS})
if(NOT TUTTI_WITH_SIMGRID)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(SimGrid REQUIRED IMPORTED_TARGET simgrid>=3.32)

# It is loaded when flows first slow each other, or for a file of SimGrid XML.
add_library(tutti-simgrid MODULE engine/platform.cpp engine/simgrid_solver.cpp)
tutti_strict(tutti-simgrid)
target_include_directories(tutti-simgrid PRIVATE model/include)
target_link_libraries(tutti-simgrid PRIVATE tutti::algorithms PkgConfig::SimGrid)
add_dependencies(tutti-topology tutti-simgrid)
install(TARGETS tutti-simgrid LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
