tapeline_test(rig_test CONCURRENT SOURCES rig_test.cpp LIBRARIES tapeline_rig)
