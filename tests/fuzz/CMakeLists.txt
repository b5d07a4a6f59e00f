# With -DTUTTI_SANITIZE=fuzzer-no-link,... these are libFuzzer programs. Otherwise they replay the
# corpus, which holds the seeds and every input that once found a fault.
foreach(name text wire)
  add_executable(fuzz-${name} ${name}.cpp)
  tutti_configure(fuzz-${name})
  if(TUTTI_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz-${name} PRIVATE fuzz-replay)
  endif()
  file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
  add_test(NAME fuzz-${name} COMMAND fuzz-${name} ${corpus})
endforeach()
add_library(fuzz-replay OBJECT replay.cpp)

target_link_libraries(fuzz-text PRIVATE tutti::scenarios tutti::yaml tutti-test-support)
target_link_libraries(fuzz-wire PRIVATE tutti::real)
