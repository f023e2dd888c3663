tapeline_test(core_test SOURCES counters_test.cpp LIBRARIES tapeline::core)
