find_package(hwy REQUIRED)

tapeline_test(simulation_test OPTIMISED
  SOURCES reference_merge.cpp run_graph.cpp scenario.cpp simulation_test.cpp
  LIBRARIES tapeline::pinning hwy::hwy)

tapeline_test(hold_simulation_test OPTIMISED UNITY SOURCES announced_ports_test.cpp learned_hold_test.cpp
  LIBRARIES tapeline::core)

tapeline_test(resize_simulation_test SOURCES resize_simulation_test.cpp LIBRARIES tapeline::pinning)

tapeline_feeds_test(lines_simulation_test UNITY
  SOURCES lines_oracle.cpp lines_scenario.cpp lines_simulation_test.cpp sound_line_test.cpp)

tapeline_feeds_test(pipeline_simulation_test OPTIMISED UNITY
  SOURCES pipeline/dialects.cpp pipeline/oracle.cpp pipeline/pipeline_simulation_test.cpp
          pipeline/run.cpp pipeline/venues.cpp
  LIBRARIES tapeline::pinning)
