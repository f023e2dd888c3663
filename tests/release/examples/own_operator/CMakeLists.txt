# With Tapeline installed: cmake -S . -B build && cmake --build build && build/new_highs
cmake_minimum_required(VERSION 3.22)
project(new_highs LANGUAGES CXX)

find_package(tapeline REQUIRED)
add_executable(new_highs new_highs.cpp)
target_link_libraries(new_highs PRIVATE tapeline::pinning)
