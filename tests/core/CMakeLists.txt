find_package(hwy REQUIRED)

tapeline_test(core_test UNITY
  SOURCES batcher_test.cpp book_test.cpp counters_test.cpp grouped_cost_test.cpp grouped_merger_test.cpp
          merger_disorder_test.cpp merger_hold_test.cpp merger_keys_test.cpp merger_order_test.cpp
          merger_span_test.cpp ring_test.cpp selection_test.cpp timers_test.cpp trade_test.cpp
  LIBRARIES tapeline::core hwy::hwy)
tapeline_test(tables_test UNITY SOURCES tables_test.cpp ticking_tables_test.cpp LIBRARIES tapeline::core)
tapeline_test(core_threads_test CONCURRENT OPTIMISED SOURCES merger_threads_test.cpp LIBRARIES tapeline::core)
tapeline_test(names_test CONCURRENT SOURCES names_test.cpp LIBRARIES tapeline::core)
tapeline_test(core_allocation_test
  SOURCES allocation_test.cpp ../support/allocations.cpp
  LIBRARIES tapeline::core)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT TAPELINE_SANITIZE)
  # The headers have inline assembly, and are compiled with their users' flags.
  add_executable(intel_syntax_test intel_syntax_test.cpp)
  tapeline_configure(intel_syntax_test)
  target_compile_options(intel_syntax_test PRIVATE -masm=intel)
  target_link_libraries(intel_syntax_test PRIVATE tapeline::core GTest::gtest_main)
  gtest_discover_tests(intel_syntax_test DISCOVERY_MODE PRE_TEST)
endif()
