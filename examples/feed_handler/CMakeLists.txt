# With Tapeline installed: cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(feed_handler LANGUAGES CXX)

find_package(tapeline REQUIRED COMPONENTS engine)
add_executable(feed_handler feed_handler.cpp)
target_link_libraries(feed_handler PRIVATE tapeline::engine)
