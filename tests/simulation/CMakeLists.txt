find_package(hwy REQUIRED)

tapeline_test(simulation_test OPTIMISED
  SOURCES reference_merge.cpp run_graph.cpp scenario.cpp simulation_test.cpp
  LIBRARIES tapeline::pinning hwy::hwy)

tapeline_test(resize_simulation_test SOURCES resize_simulation_test.cpp LIBRARIES tapeline::pinning)

# It links no more of the feeds than it needs, because plant-bugs builds it from nothing.
find_package(fmt REQUIRED)
tapeline_test(lines_simulation_test
  SOURCES lines_oracle.cpp lines_scenario.cpp lines_simulation_test.cpp sound_line_test.cpp
          ${PROJECT_SOURCE_DIR}/feeds/src/capture/address.cpp
          ${PROJECT_SOURCE_DIR}/feeds/src/findings.cpp
  LIBRARIES tapeline_lines fmt::fmt)

tapeline_feeds_test(pipeline_simulation_test OPTIMISED UNITY
  SOURCES pipeline/oracle.cpp pipeline/pipeline_simulation_test.cpp pipeline/run.cpp pipeline/venues.cpp
  LIBRARIES tapeline::pinning)
