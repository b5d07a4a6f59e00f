# Builds within tutti's tree, or by itself against an installed tutti.
cmake_minimum_required(VERSION 3.25)
project(two-shot LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(tutti REQUIRED)
  enable_testing()
endif()

tutti_add_plugin(two-shot two_shot.cpp)

tutti_add_plugin(two-shot-draft two_shot.cpp)
target_compile_definitions(two-shot-draft PRIVATE DRAFT)

find_package(GTest)
find_package(rapidcheck)
if(GTest_FOUND AND rapidcheck_FOUND)
  add_executable(test-two-shot two_shot_test.cpp two_shot.cpp)
  target_link_libraries(test-two-shot PRIVATE tutti::verify GTest::gtest_main rapidcheck)
  target_compile_options(test-two-shot PRIVATE -O0)  # RapidCheck then compiles much sooner
  add_test(NAME two-shot COMMAND test-two-shot)
  set_tests_properties(two-shot PROPERTIES
    ENVIRONMENT_MODIFICATION "RC_PARAMS=string_prepend:seed=1 ")
endif()
