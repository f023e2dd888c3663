tapeline_feeds_test(duplicates_test SOURCES pairing_test.cpp ../../support/allocations.cpp
  LIBRARIES tapeline::engine)
