if(NOT TARGET tutti-otf2)
  return()
endif()

tutti_add_test(recording SHARDS 2 SOURCES jobs_test.cpp profile_test.cpp replay_test.cpp torch_test.cpp
  LIBRARIES tutti::scenarios nlohmann_json::nlohmann_json)

add_executable(recorded-program program.cpp)
tutti_configure(recorded-program)
target_compile_options(recorded-program PRIVATE -O0)
target_link_libraries(recorded-program PRIVATE tutti::real)
add_dependencies(test-recording tutti recorded-program test-rank)
