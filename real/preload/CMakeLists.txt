# The tests also build it against a second MPI.
function(tutti_add_preload target endpoint)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/*.cpp)
  add_library(${target} MODULE ${sources})
  tutti_strict(${target})
  target_link_libraries(${target} PRIVATE ${endpoint} ${CMAKE_DL_LIBS})
endfunction()

tutti_add_preload(tutti-mpi-preload tutti::mpi)
set_target_properties(tutti-mpi-preload PROPERTIES OUTPUT_NAME tutti-mpi)
install(TARGETS tutti-mpi-preload LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
