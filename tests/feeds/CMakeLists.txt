find_package(hwy REQUIRED)
find_package(ZLIB REQUIRED)

tapeline_test(feeds_test
  SOURCES file_stream_test.cpp gzip_test.cpp key_parser_test.cpp line_scan_test.cpp
          row_reader_test.cpp row_source_test.cpp
  LIBRARIES tapeline::feeds hwy::hwy ZLIB::ZLIB)
target_include_directories(feeds_test PRIVATE ${PROJECT_SOURCE_DIR}/feeds/src)

tapeline_test(block_pool_test CONCURRENT SOURCES block_pool_test.cpp LIBRARIES tapeline::feeds)
