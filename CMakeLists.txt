cmake_minimum_required(VERSION 3.22)
project(tapeline VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Merges trading feeds into one tape in timestamp order")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(TAPELINE_COMMAND "Build the tapeline command, and not only the libraries" ON)
option(TAPELINE_PYTHON "Build the Python module, as pip does" OFF)
option(TAPELINE_TESTS "Build the tests" OFF)
option(TAPELINE_BENCHMARKS "Build the benchmarks and their peers" OFF)
option(TAPELINE_LINT "Build the clang-tidy plugin that tests/lint loads" OFF)
option(TAPELINE_WERROR "Treat warnings as errors" OFF)
set(TAPELINE_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(SKBUILD)
  include(cmake/CheckPackages.cmake)
endif()
include(cmake/Targets.cmake)

add_subdirectory(core)
add_subdirectory(pinning)
add_subdirectory(feeds)
add_subdirectory(perf)
if(TAPELINE_COMMAND)
  add_subdirectory(apps)
endif()

if(TAPELINE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(TAPELINE_LINT)
  add_subdirectory(tests/tidy_plugin)
endif()

include(cmake/Install.cmake)
