tapeline_feeds_test(values_test
  SOURCES number_test.cpp numeric_time_test.cpp text_time_test.cpp value_property_test.cpp
          zone_test.cpp)
