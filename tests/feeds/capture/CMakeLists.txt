tapeline_feeds_test(capture_test
  SOURCES capture_reader_test.cpp damage_test.cpp datagrams_test.cpp packet_rows_test.cpp)
