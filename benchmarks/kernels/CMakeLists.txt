find_package(benchmark REQUIRED)

add_executable(bench-kernels kernels.cpp)
tutti_configure(bench-kernels)
target_link_libraries(bench-kernels PRIVATE tutti::algorithms benchmark::benchmark)
