find_package(Boost CONFIG REQUIRED)
find_package(CLI11 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMinpack REQUIRED IMPORTED_TARGET cminpack)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.cpp)
list(REMOVE_ITEM sources ${command_sources})

set(components tutti::real tutti::yaml tutti::sim tutti::verify)

tutti_add_library(scenarios SOURCES ${sources}
  PUBLIC tutti::algorithms tutti::topology
  PRIVATE ${components} Boost::headers nlohmann_json::nlohmann_json PkgConfig::CMinpack
  PkgConfig::sodium EXPAT::EXPAT ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_source_files_properties(spec/plugins.cpp PROPERTIES COMPILE_DEFINITIONS
  "TUTTI_LIBRARY_VERSION=\"${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}\"")
set_source_files_properties(measure/calibration/live.cpp PROPERTIES COMPILE_DEFINITIONS
  TUTTI_WITH_SIMGRID=$<BOOL:${TUTTI_WITH_SIMGRID}>)
add_subdirectory(shipped)

add_executable(tutti ${command_sources})
tutti_strict(tutti)
target_link_libraries(tutti PRIVATE ${components} tutti::scenarios CLI11::CLI11)
set_source_files_properties(cli/main.cpp PROPERTIES
  COMPILE_DEFINITIONS "TUTTI_VERSION=\"${PROJECT_VERSION}\"")
# It runs once, and CLI11 takes several times as long to compile with optimisation.
set_source_files_properties(cli/support/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
# connect() loads the MPI endpoint when it is asked for, so other commands need no MPI.
if(TARGET tutti::mpi)
  add_dependencies(tutti tutti-mpi)
endif()
install(TARGETS tutti)
