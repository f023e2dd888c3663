tapeline_feeds_test(live_test UNITY SOURCES halts_test.cpp kernel_receiver_test.cpp
  line_reader_test.cpp pacer_test.cpp subscriber_test.cpp LIBRARIES tapeline::engine)
# Alone in its program, because it replaces operator new.
tapeline_feeds_test(live_allocation_test SOURCES allocation_test.cpp ../../support/allocations.cpp)
