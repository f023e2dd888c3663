tapeline_feeds_test(dbn_test SOURCES dbn_test.cpp)
