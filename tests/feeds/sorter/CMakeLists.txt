tapeline_feeds_test(sorter_test UNITY SOURCES exact_order_test.cpp whole_sort_test.cpp window_test.cpp)
tapeline_feeds_test(workers_test CONCURRENT SOURCES shared_space_test.cpp workers_test.cpp)
