if(NOT TARGET tutti::mpi)
  return()
endif()
find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)

# Programs are built once for each MPI. Those for the one that CMake found have no suffix.
function(tutti_add_mpi_program name source)
  add_executable(${name} ${source})
  tutti_configure(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_options(${name} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(test-mpi ${name})
endfunction()

tutti_add_test(mpi SOURCES mpi_test.cpp)
add_dependencies(test-mpi rank-program test-rank tutti-mpi)
set_source_files_properties(mpi_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "TUTTI_MPIEXEC=\"${MPIEXEC_EXECUTABLE}\"")
if(TARGET tutti)
  add_dependencies(test-mpi tutti)
endif()
tutti_add_mpi_program(mpi-application application.cpp tutti::mpi)

pkg_check_modules(mpich QUIET mpich)
if(mpich_FOUND)
  # Debian's mpich.pc also lists the flags that MPICH itself was built with.
  find_library(mpich_library mpich HINTS ${mpich_LIBRARY_DIRS})
  add_library(mpich INTERFACE)
  target_include_directories(mpich SYSTEM INTERFACE ${mpich_INCLUDE_DIRS})
  target_link_libraries(mpich INTERFACE ${mpich_library})

  add_library(tutti-mpi-endpoint-mpich SHARED)
  tutti_strict(tutti-mpi-endpoint-mpich)
  tutti_use_mpi_sources(tutti-mpi-endpoint-mpich)
  target_include_directories(tutti-mpi-endpoint-mpich PUBLIC ${PROJECT_SOURCE_DIR}/real/mpi/include)
  target_link_libraries(tutti-mpi-endpoint-mpich PUBLIC tutti::real mpich)

  tutti_add_mpi_program(mpi-application-mpich application.cpp tutti-mpi-endpoint-mpich)
endif()
