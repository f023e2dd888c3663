target_sources(tapeline_feeds PRIVATE
  assembler.cpp
  batch_builder.cpp
  courier.cpp
  fetcher.cpp
  message.cpp
  position.cpp
  reader.cpp
  sender.cpp
  sending.cpp
  streams.cpp)

# find_package(cnats) is a fatal error with Debian's package.
option(TAPELINE_NATS "Build nats:// if libnats is installed" ON)
if(TAPELINE_NATS)
  pkg_check_modules(nats IMPORTED_TARGET GLOBAL libnats>=3.4)
endif()
if(TAPELINE_NATS AND nats_FOUND)
  target_sources(tapeline_feeds PRIVATE libnats_broker.cpp libnats_connection.cpp)
  target_link_libraries(tapeline_feeds PRIVATE PkgConfig::nats)
  set(TAPELINE_HAS_NATS ON CACHE INTERNAL "")
else()
  set(TAPELINE_HAS_NATS OFF CACHE INTERNAL "")
endif()
target_sources(tapeline_feeds PRIVATE broker.cpp)
set_source_files_properties(broker.cpp TARGET_DIRECTORY tapeline_feeds PROPERTIES
  COMPILE_DEFINITIONS TAPELINE_HAS_NATS=$<BOOL:${TAPELINE_HAS_NATS}> SKIP_PRECOMPILE_HEADERS ON)
