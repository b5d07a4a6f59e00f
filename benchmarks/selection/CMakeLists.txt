add_executable(bench-selection clusters.cpp main.cpp)
tutti_configure(bench-selection)
target_link_libraries(bench-selection PRIVATE tutti::scenarios)
