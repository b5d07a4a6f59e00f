if(NOT TUTTI_WITH_SIMGRID)
  return()
endif()

foreach(name logistic_regression pipeline resilient_regression stale_regression word_count)
  string(REPLACE _ - program example-${name})
  add_executable(${program} ${name}.cpp)
  target_link_libraries(${program} PRIVATE tutti::real tutti::sim)
endforeach()

add_subdirectory(plugin)
