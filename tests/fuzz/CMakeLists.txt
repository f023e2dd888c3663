add_library(fuzz_parsers STATIC EXCLUDE_FROM_ALL feed_parsers.cpp job_parsers.cpp parsers.cpp
  recovery_parsers.cpp)
tapeline_configure(fuzz_parsers)
target_include_directories(fuzz_parsers PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_parsers PRIVATE tapeline::engine)

tapeline_test(samples_test SOURCES samples_test.cpp LIBRARIES fuzz_parsers)
set_source_files_properties(samples_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TAPELINE_FUZZ="${CMAKE_CURRENT_SOURCE_DIR}")

if(TAPELINE_FUZZ)
  add_executable(fuzzer fuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(fuzz_parsers PRIVATE -O0)
  add_library(fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)  # For clang-tidy alone.
endif()
tapeline_configure(fuzzer)
target_link_libraries(fuzzer PRIVATE fuzz_parsers)
