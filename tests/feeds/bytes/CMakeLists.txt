tapeline_feeds_test(bytes_test
  SOURCES byte_sink_test.cpp file_stream_test.cpp gzip_test.cpp transcode_test.cpp zstd_test.cpp
  LIBRARIES ZLIB::ZLIB)
tapeline_feeds_test(block_pool_test CONCURRENT SOURCES block_pool_test.cpp)
