# With Tapeline installed: cmake -S . -B build && cmake --build build && build/jumps NAME
cmake_minimum_required(VERSION 3.22)
project(jumps LANGUAGES CXX)

find_package(tapeline REQUIRED COMPONENTS feeds)
add_executable(jumps jumps.cpp)
target_link_libraries(jumps PRIVATE tapeline::feeds)
