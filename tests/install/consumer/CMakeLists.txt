# A user's project, which knows Tapeline only as an installed package.
cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES CXX)

# The merger alone must not need what the other libraries depend on.
find_package(tapeline 0.1 REQUIRED COMPONENTS core)
if(TARGET PkgConfig::HWLOC)
  message(FATAL_ERROR "asking for core alone looked for hwloc")
endif()
add_executable(merger merger.cpp)
target_link_libraries(merger PRIVATE tapeline::core)

find_package(tapeline 0.1 REQUIRED)
add_executable(graph graph.cpp)
# Linking every object shows up a forgotten dependency even of code that this program never calls.
target_link_libraries(graph PRIVATE tapeline::pinning tapeline::feeds tapeline::perf)
set(archives tapeline::pinning tapeline::wings tapeline::engine tapeline::perf)
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>")
target_link_options(graph PRIVATE LINKER:--whole-archive ${archives} "LINKER:--no-whole-archive")
