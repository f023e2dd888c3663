# A user's project, which fetches Tapeline's source from the git repository at `TAPELINE_GIT`.
cmake_minimum_required(VERSION 3.24)
project(fetching LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(tapeline GIT_REPOSITORY $ENV{TAPELINE_GIT} GIT_TAG $ENV{TAPELINE_COMMIT})
FetchContent_MakeAvailable(tapeline)

add_executable(merger ${tapeline_SOURCE_DIR}/tests/install/consumer/merger.cpp)
target_link_libraries(merger PRIVATE tapeline::core)
