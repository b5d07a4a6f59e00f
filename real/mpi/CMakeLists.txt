find_package(MPI REQUIRED COMPONENTS C)

# Gives a target the MPI endpoint's sources. The tests also build them against a second MPI.
function(tutti_use_mpi_sources target)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  target_compile_definitions(${target} PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  # MPI's functions are looked up by name, so the linker cannot see that they are needed.
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

tutti_add_library(mpi PUBLIC tutti::real MPI::MPI_C)
tutti_use_mpi_sources(tutti-mpi)
# libtutti-mpi.so is the preload library.
set_target_properties(tutti-mpi PROPERTIES OUTPUT_NAME tutti-mpi-endpoint)

add_subdirectory(../preload preload)
