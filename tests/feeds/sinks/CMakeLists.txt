tapeline_feeds_test(sinks_test UNITY
  SOURCES row_sink_test.cpp spelling_test.cpp table_output_test.cpp trade_sink_test.cpp
          utf8_test.cpp)
tapeline_feeds_test(rejects_test CONCURRENT SOURCES rejects_test.cpp)
