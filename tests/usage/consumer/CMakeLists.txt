# Somebody else's project. With -DURL=... it fetches tutti, and otherwise finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(URL)
  include(FetchContent)
  FetchContent_Declare(tutti GIT_REPOSITORY ${URL} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(tutti)
else()
  find_package(tutti 0.2 REQUIRED)
endif()

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE tutti::real)
