# With Tapeline installed: cmake -S . -B build && cmake --build build && build/momentum day.tape
cmake_minimum_required(VERSION 3.22)
project(momentum LANGUAGES CXX)

find_package(tapeline REQUIRED COMPONENTS engine)
add_executable(momentum main.cpp)
target_link_libraries(momentum PRIVATE tapeline::engine)
