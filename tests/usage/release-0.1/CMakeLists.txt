# examples/ is as tutti 0.1 shipped it, and never changes. It must build against every later tutti.
cmake_minimum_required(VERSION 3.25)
project(released-examples CXX)
find_package(tutti 0.1 REQUIRED)
set(TUTTI_WITH_SIMGRID ON)
add_subdirectory(examples)
