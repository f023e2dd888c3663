tapeline_feeds_test(pillar_test UNITY
  SOURCES pillar_test.cpp symbol_file_test.cpp
  LIBRARIES ZLIB::ZLIB)
