# With Tapeline installed: cmake -S . -B build && cmake --build build && build/race
cmake_minimum_required(VERSION 3.22)
# Figures from a build that is not optimised would mean nothing.
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(race LANGUAGES CXX)

find_package(tapeline REQUIRED COMPONENTS perf)
add_executable(race race.cpp)
target_link_libraries(race PRIVATE tapeline::perf)
