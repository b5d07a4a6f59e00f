add_executable(bench-refit refit.cpp)
tutti_configure(bench-refit)
target_link_libraries(bench-refit PRIVATE tutti::scenarios tutti::topology)
