find_package(Boost REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)

# The synthetic market behind `generate` and `demo`, and the open-loop rig behind `bench` and `doctor`.
tapeline_library(perf)
tapeline_folders(tapeline_perf bench market rig)
target_include_directories(tapeline_perf SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
target_link_libraries(tapeline_perf PUBLIC tapeline::engine Threads::Threads PRIVATE fmt::fmt TBB::tbb)
if(TAPELINE_HAS_XDP)
  target_link_libraries(tapeline_perf PRIVATE PkgConfig::xdp)
  target_compile_definitions(tapeline_perf PRIVATE TAPELINE_HAS_XDP)
endif()

# A report is written once, so optimising it would only slow the build.
add_library(tapeline_report OBJECT)
tapeline_configure(tapeline_report)
tapeline_folders(tapeline_report report)
set_target_properties(tapeline_report PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tapeline_report PRIVATE -O0)
target_compile_definitions(tapeline_report PRIVATE TAPELINE_VERSION="${PROJECT_VERSION}")
target_include_directories(tapeline_report PRIVATE include ${PROJECT_SOURCE_DIR})
target_link_libraries(tapeline_report PRIVATE tapeline::engine fmt::fmt nlohmann_json::nlohmann_json)
target_sources(tapeline_perf PRIVATE $<TARGET_OBJECTS:tapeline_report>)

if(TAPELINE_TESTS OR TAPELINE_BENCHMARKS)
  add_executable(write_tables file_merge/write_tables.cpp)
  tapeline_configure(write_tables)

  foreach(peer plain_itch plain_book)
    add_executable(${peer} peers/${peer}.cpp)
    tapeline_configure(${peer})
  endforeach()

  pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
  add_executable(bare_inserts peers/bare_inserts.cpp)
  tapeline_configure(bare_inserts)
  target_link_libraries(bare_inserts PRIVATE PkgConfig::sqlite)

  add_executable(count_trades file_merge/count_trades.cpp)
  tapeline_configure(count_trades)
  target_link_libraries(count_trades PRIVATE tapeline::engine)
endif()

if(TAPELINE_BENCHMARKS)
  find_package(benchmark REQUIRED)
  find_package(iceoryx_posh REQUIRED)

  add_executable(tapeline_benchmarks
    benchmarks/decoders.cpp
    benchmarks/dispatch.cpp
    benchmarks/edges.cpp
    benchmarks/handler.cpp
    benchmarks/latency.cpp
    benchmarks/learned_hold.cpp
    benchmarks/main.cpp
    benchmarks/pipeline.cpp
    benchmarks/race.cpp
    benchmarks/ring.cpp
    benchmarks/selection.cpp
    benchmarks/shared_tape.cpp)
  tapeline_configure(tapeline_benchmarks)
  target_include_directories(tapeline_benchmarks PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(tapeline_benchmarks
    PRIVATE tapeline::perf benchmark::benchmark Boost::headers fmt::fmt TBB::tbb
            iceoryx_posh::iceoryx_posh)
endif()
