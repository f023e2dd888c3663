tapeline_feeds_test(iex_test SOURCES iex_test.cpp)
