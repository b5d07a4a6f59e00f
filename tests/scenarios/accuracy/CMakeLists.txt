tutti_add_test(accuracy SHARDS 2
  SOURCES auto_test.cpp calibrate_test.cpp fit_test.cpp logs_test.cpp open_mpi_test.cpp
  pasted_logs_test.cpp tune_test.cpp validate_test.cpp
  LIBRARIES tutti::scenarios tutti::sim tutti::yaml nlohmann_json::nlohmann_json)
tutti_add_plugin(test-priced priced_plugin.cpp)
add_dependencies(test-accuracy tutti test-priced)

# Rules files are for Open MPI, whichever MPI tutti itself was built with.
find_package(PkgConfig REQUIRED)
pkg_check_modules(open_mpi QUIET IMPORTED_TARGET ompi-c)
if(open_mpi_FOUND)
  add_executable(open-mpi-call open_mpi_call.cpp)
  tutti_configure(open-mpi-call)
  target_compile_definitions(open-mpi-call PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(open-mpi-call PRIVATE PkgConfig::open_mpi)
  add_dependencies(test-accuracy open-mpi-call)
endif()
