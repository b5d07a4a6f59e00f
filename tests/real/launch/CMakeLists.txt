add_executable(rank-program rank_program.cpp)
tutti_configure(rank-program)
target_compile_options(rank-program PRIVATE -O0)
target_link_libraries(rank-program PRIVATE tutti::real)

if(TARGET tutti)
  find_package(nlohmann_json REQUIRED)
  tutti_add_test(launch SHARDS 2 SOURCES bench_test.cpp launch_test.cpp network_test.cpp
    min_ranks_test.cpp other_launchers_test.cpp
    LIBRARIES tutti::scenarios  nlohmann_json::nlohmann_json)
  add_dependencies(test-launch tutti rank-program test-rank)
endif()
