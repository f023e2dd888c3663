tapeline_test(engine_test CONCURRENT UNITY SOURCES drivers_test.cpp job_test.cpp workers_test.cpp
  LIBRARIES tapeline::engine tapeline::perf)
tapeline_test(hold_trials_test SOURCES hold_trials_test.cpp LIBRARIES tapeline::engine)

add_test(NAME Layers.IncludesKeepToTheTable
  COMMAND python3 -B -m unittest -v test_layers WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
