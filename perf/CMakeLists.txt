find_package(Boost REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(market)

# The open-loop rig, its contenders and its reports, behind `bench` and `doctor`. It is not installed.
add_library(tapeline_rig STATIC)
tapeline_configure(tapeline_rig)
tapeline_folders(tapeline_rig bench report rig)
target_include_directories(tapeline_rig PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tapeline_rig
  PUBLIC tapeline::wings tapeline::pinning Threads::Threads
  PRIVATE Boost::headers fmt::fmt TBB::tbb)

if(TAPELINE_TESTS OR TAPELINE_BENCHMARKS)
  add_executable(write_tables file_merge/write_tables.cpp)
  tapeline_configure(write_tables)

  add_executable(plain_itch peers/plain_itch.cpp)
  tapeline_configure(plain_itch)
endif()

if(TAPELINE_BENCHMARKS)
  find_package(benchmark REQUIRED)

  add_executable(tapeline_benchmarks
    benchmarks/dispatch.cpp
    benchmarks/edges.cpp
    benchmarks/latency.cpp
    benchmarks/main.cpp
    benchmarks/pipeline.cpp
    benchmarks/race.cpp
    benchmarks/ring.cpp
    benchmarks/selection.cpp)
  tapeline_configure(tapeline_benchmarks)
  target_link_libraries(tapeline_benchmarks
    PRIVATE tapeline_rig benchmark::benchmark Boost::headers fmt::fmt TBB::tbb)
endif()
