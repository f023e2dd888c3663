tapeline_feeds_test(tape_test SOURCES tape_test.cpp)
target_compile_definitions(tape_test PRIVATE TAPELINE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}")
