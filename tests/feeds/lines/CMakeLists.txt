tapeline_feeds_test(lines_test
  SOURCES bad_packets_test.cpp capture_feed_test.cpp fingerprints_test.cpp
          joining_test.cpp line_arbiter_test.cpp
          restarts_test.cpp retransmissions_test.cpp transports_test.cpp)
