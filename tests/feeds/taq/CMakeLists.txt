tapeline_feeds_test(taq_test SOURCES taq_test.cpp)
