find_package(hwy REQUIRED)
find_package(cereal REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(base/yaml|recording/otf2)/[^/]*$")
tutti_add_library(algorithms SOURCES ${sources}
  PUBLIC cereal::cereal PRIVATE hwy::hwy ${CMAKE_DL_LIBS})
tutti_optimise_together(algorithms collectives/allreduce/recursive_doubling.cpp
  collectives/allgather/recursive_doubling.cpp collectives/alltoall/pairwise.cpp
  collectives/broadcast/binomial.cpp collectives/parts/fold.cpp collectives/parts/knomial.cpp
  runtime/channel.cpp runtime/endpoint.cpp runtime/pool.cpp runtime/request.cpp runtime/repetition.cpp
  runtime/group.cpp
  runtime/basic_communicator.cpp runtime/context.cpp runtime/session.cpp)
# Highway includes it again for each instruction set.
set_source_files_properties(runtime/operators/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# g++ vectorises its loops only at -O3.
set_source_files_properties(runtime/operators/average.cpp PROPERTIES COMPILE_OPTIONS -O3)

# Only a process that records, or reads a recording, loads this. Without OTF2 both are refused.
find_package(PkgConfig REQUIRED)
pkg_check_modules(OTF2 QUIET IMPORTED_TARGET otf2>=3.0)
if(OTF2_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS recording/otf2/*.cpp)
  add_library(tutti-otf2 MODULE ${sources})
  tutti_strict(tutti-otf2)
  target_link_libraries(tutti-otf2 PRIVATE tutti::algorithms PkgConfig::OTF2)
  install(TARGETS tutti-otf2 LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

# A library of its own, so that programs that only run collectives need no yaml-cpp.
if(TUTTI_BUILD_COMMAND)
  find_package(Boost CONFIG REQUIRED)
  find_package(yaml-cpp REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS base/yaml/*.cpp)
  tutti_add_library(yaml SOURCES ${sources}
    PRIVATE tutti::algorithms Boost::headers ${YAML_CPP_LIBRARIES})
endif()
