find_package(hwy REQUIRED)

tapeline_test(simulation_test OPTIMISED
  SOURCES reference_merge.cpp run_graph.cpp scenario.cpp simulation_test.cpp
  LIBRARIES tapeline::pinning hwy::hwy)
