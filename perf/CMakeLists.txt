add_library(tapeline_rig STATIC rig/schedule.cpp rig/ticks.cpp rig/two_cores.cpp)
tapeline_configure(tapeline_rig)
target_include_directories(tapeline_rig PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tapeline_rig PUBLIC tapeline::pinning Threads::Threads)

add_executable(write_tables file_merge/write_tables.cpp)
tapeline_configure(write_tables)

add_executable(plain_itch peers/plain_itch.cpp)
tapeline_configure(plain_itch)

if(TAPELINE_BENCHMARKS)
  find_package(benchmark REQUIRED)
  find_package(Boost REQUIRED)
  find_package(fmt REQUIRED)
  find_package(TBB REQUIRED)

  add_executable(tapeline_benchmarks
    benchmarks/dispatch.cpp
    benchmarks/edges.cpp
    benchmarks/latency.cpp
    benchmarks/main.cpp
    benchmarks/pipeline.cpp
    benchmarks/race.cpp
    benchmarks/ring.cpp
    benchmarks/selection.cpp
    benchmarks/udp.cpp)
  tapeline_configure(tapeline_benchmarks)
  target_include_directories(tapeline_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/feeds/src)
  target_link_libraries(tapeline_benchmarks
    PRIVATE tapeline_rig tapeline::feeds benchmark::benchmark Boost::headers fmt::fmt TBB::tbb)
endif()
