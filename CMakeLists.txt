cmake_minimum_required(VERSION 3.22)
project(tapeline VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Merges trading feeds into one tape in timestamp order")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(TAPELINE_COMMAND "Build the tapeline command, and not only the libraries"
       ${PROJECT_IS_TOP_LEVEL})
option(TAPELINE_PYTHON "Build the Python module, as pip does" OFF)
option(TAPELINE_TESTS "Build the tests" OFF)
option(TAPELINE_BENCHMARKS "Build the benchmarks and their peers" OFF)
option(TAPELINE_LINT "Build the clang-tidy plugin that tests/lint loads" OFF)
option(TAPELINE_UNITY "Compile each folder as one file" ON)
option(TAPELINE_FUZZ "Build the fuzzer, as tests/fuzz/run does" OFF)
option(TAPELINE_WERROR "Treat warnings as errors" OFF)
set(TAPELINE_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(SKBUILD)
  include(cmake/CheckPackages.cmake)
endif()
include(cmake/Targets.cmake)

# A project that fetches this one builds only the libraries that it links.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(on_demand EXCLUDE_FROM_ALL)
endif()
add_subdirectory(core ${on_demand})
add_subdirectory(pinning ${on_demand})
add_subdirectory(feeds ${on_demand})
add_subdirectory(engine ${on_demand})
add_subdirectory(perf ${on_demand})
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

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()
