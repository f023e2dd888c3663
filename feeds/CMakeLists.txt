find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_library(TAPELINE_CCTZ cctz REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(xxhash REQUIRED libxxhash)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

tapeline_library(wings)
tapeline_precompile(tapeline_wings <fmt/core.h>)
tapeline_folders(tapeline_wings
  io/bytes io/files io/input io/sorter io/values
  outputs/nats outputs/parquet outputs/shm outputs/sink outputs/tables outputs/tape
  text/columns text/expressions text/rows text/table text/taq text/trades
  wire/capture wire/cuts wire/lines wire/live wire/recovery wire/replay wire/streams
  wire/transports)

# A venue is a folder of venues/ that has a venue.hpp, and its name on this line.
set(venues pillar itch phlx nasdaq iex dbn sip memx cboe)
foreach(venue IN LISTS venues)
  tapeline_folders(tapeline_wings venues/${venue})
  string(APPEND venue_includes "#include \"feeds/venues/${venue}/venue.hpp\"\n")
  string(APPEND venue_calls "${venue}_venue(), ")
endforeach()
configure_file(venues/built_in_venues.cpp.in built_in_venues.cpp @ONLY)
target_sources(tapeline_wings PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/built_in_venues.cpp)

# Highway includes it again for each instruction set.
set_source_files_properties(text/table/line_scan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# find_package(cnats) is a fatal error with Debian's package.
option(TAPELINE_NATS "Build nats:// if libnats is installed" ON)
if(TAPELINE_NATS)
  pkg_check_modules(nats IMPORTED_TARGET GLOBAL libnats>=3.4)
endif()
if(TAPELINE_NATS AND nats_FOUND)
  tapeline_folders(tapeline_wings outputs/nats/libnats)
  target_link_libraries(tapeline_wings PRIVATE PkgConfig::nats)
  target_compile_definitions(tapeline_wings PRIVATE TAPELINE_HAS_NATS)
  set(TAPELINE_HAS_NATS ON CACHE INTERNAL "")
else()
  set(TAPELINE_HAS_NATS OFF CACHE INTERNAL "")
endif()

option(TAPELINE_XDP "Build receiver=xdp if libxdp is installed" ON)
if(TAPELINE_XDP)
  pkg_check_modules(xdp IMPORTED_TARGET GLOBAL libxdp>=1.2 libbpf>=1.0)
endif()
if(TAPELINE_XDP AND xdp_FOUND)
  tapeline_folders(tapeline_wings wire/xdp)
  target_link_libraries(tapeline_wings PRIVATE PkgConfig::xdp)
  set(TAPELINE_HAS_XDP ON CACHE INTERNAL "")
  if(TAPELINE_TESTS)  # So that the other branch is compiled and linted too.
    add_library(tapeline_no_xdp OBJECT wire/no_xdp/xdp_receivers.cpp)
    tapeline_configure(tapeline_no_xdp)
    target_include_directories(tapeline_no_xdp PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(tapeline_no_xdp PRIVATE tapeline_wings)
  endif()
else()
  tapeline_folders(tapeline_wings wire/no_xdp)
  set(TAPELINE_HAS_XDP OFF CACHE INTERNAL "")
endif()

# Boost and xxHash are used as headers only, so an installed copy does not need them.
target_include_directories(tapeline_wings SYSTEM PRIVATE ${Boost_INCLUDE_DIRS} ${xxhash_INCLUDE_DIRS})
target_link_libraries(tapeline_wings
  PUBLIC tapeline::core
  PRIVATE fmt::fmt hwy::hwy pugixml::pugixml TBB::tbb PkgConfig::isal PkgConfig::sqlite PkgConfig::zip
          PkgConfig::zstd ${TAPELINE_CCTZ})
