find_package(hwy REQUIRED)

tapeline_test(core_test
  SOURCES counters_test.cpp grouped_merger_test.cpp merger_disorder_test.cpp merger_hold_test.cpp
          merger_keys_test.cpp merger_order_test.cpp ring_test.cpp selection_test.cpp trade_test.cpp
  LIBRARIES tapeline::core hwy::hwy)
tapeline_test(core_threads_test CONCURRENT SOURCES merger_threads_test.cpp LIBRARIES tapeline::core)
tapeline_test(core_allocation_test
  SOURCES allocation_test.cpp ../support/allocations.cpp
  LIBRARIES tapeline::core)
