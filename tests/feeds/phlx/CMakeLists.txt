tapeline_feeds_test(phlx_test SOURCES phlx_test.cpp)
