find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(xxhash REQUIRED libxxhash)

tapeline_library(feeds
  src/feed_error.cpp
  src/bytes/block_pool.cpp
  src/bytes/byte_window.cpp
  src/bytes/decompress.cpp
  src/bytes/file_stream.cpp
  src/bytes/gzip_stream.cpp
  src/bytes/links.cpp
  src/rows/groups.cpp
  src/rows/row_reader.cpp
  src/rows/row_source.cpp
  src/sinks/byte_sink.cpp
  src/sinks/csv_sink.cpp
  src/sinks/digest.cpp
  src/sinks/temporary_file.cpp
  src/text/csv_cursor.cpp
  src/text/csv_record.cpp
  src/text/header.cpp
  src/text/integer_key.cpp
  src/text/iso_time.cpp
  src/text/key_agreement.cpp
  src/text/key_format.cpp
  src/text/line_scan.cpp
  src/text/other_formats.cpp
  src/text/schema.cpp
  src/text/split_time.cpp
  src/text/time_hints.cpp)

# Boost.Lockfree and xxHash are used as headers only, so an installed copy does not need them.
target_include_directories(tapeline_feeds SYSTEM PRIVATE ${Boost_INCLUDE_DIRS} ${xxhash_INCLUDE_DIRS})
target_link_libraries(tapeline_feeds
  PUBLIC tapeline::core
  PRIVATE fmt::fmt hwy::hwy PkgConfig::isal)
