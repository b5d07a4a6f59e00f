# The tests also build it against a second MPI.
function(tutti_add_preload target endpoint)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.cpp)
  add_library(${target} MODULE ${sources})
  tutti_strict(${target})
  # A tiny collective passes through most of its files.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -fno-plt -ftls-model=initial-exec)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  target_link_libraries(${target} PRIVATE ${endpoint} ${CMAKE_DL_LIBS})
endfunction()

tutti_add_preload(tutti-mpi-preload tutti::mpi)
set_target_properties(tutti-mpi-preload PROPERTIES OUTPUT_NAME tutti-mpi)
install(TARGETS tutti-mpi-preload LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
