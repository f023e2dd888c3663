tapeline_test(pinning_test UNITY
  SOURCES backlog_test.cpp deadlock_test.cpp dispatch_test.cpp element_test.cpp receive_loop_test.cpp fusion_test.cpp
          host_check_test.cpp ledger_test.cpp operators_test.cpp placement_test.cpp
          plan_property_test.cpp plan_test.cpp refusal_test.cpp region_test.cpp
  LIBRARIES tapeline::pinning)
tapeline_test(pinning_threads_test UNITY CONCURRENT
  SOURCES idle_test.cpp resize_test.cpp run_test.cpp
  LIBRARIES tapeline::pinning)
# Alone in its program, because it replaces operator new.
tapeline_test(pinning_allocation_test CONCURRENT
  SOURCES allocation_test.cpp ../support/allocations.cpp
  LIBRARIES tapeline::pinning)
