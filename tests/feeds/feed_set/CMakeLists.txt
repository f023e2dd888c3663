tapeline_test(feed_set_test SOURCES feed_set_test.cpp
  LIBRARIES tapeline::feeds tapeline::perf tapeline::pinning)
