find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_library(TAPELINE_CCTZ cctz REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(xxhash REQUIRED libxxhash)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

tapeline_library(feeds src/feed_error.cpp src/feed_input.cpp src/findings.cpp
                 src/input_format.cpp src/status_board.cpp)
tapeline_precompile(tapeline_feeds <fmt/core.h>)
foreach(folder bytes capture columns duplicates expressions feed_set lines live nats replay rows shm sinks sorter streams
    tape taq text trades values protocols/dbn protocols/iex protocols/itch protocols/phlx
    protocols/pillar protocols/transports)
  add_subdirectory(src/${folder})
endforeach()
tapeline_join_folders(tapeline_feeds)
# Highway includes it again for each instruction set.
set_source_files_properties(src/text/line_scan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Boost and xxHash are used as headers only, so an installed copy does not need them.
target_include_directories(tapeline_feeds SYSTEM PRIVATE ${Boost_INCLUDE_DIRS} ${xxhash_INCLUDE_DIRS})
target_link_libraries(tapeline_feeds
  PUBLIC tapeline::core
  PRIVATE fmt::fmt hwy::hwy TBB::tbb PkgConfig::isal PkgConfig::sqlite PkgConfig::zip
          PkgConfig::zstd ${TAPELINE_CCTZ})
