find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

# Those that vary what the threads do. The rest vary only the text, and would show ThreadSanitizer
# nothing new.
set(sources command.cpp stats.cpp flags_test.cpp market_test.cpp reading_cost_test.cpp merge_test.cpp output_test.cpp
            progress_test.cpp rejects_test.cpp sorting_test.cpp stack_test.cpp streaming_test.cpp
            batching_test.cpp job_test.cpp real_jobs_test.cpp resize_test.cpp)
if(NOT TAPELINE_SANITIZE STREQUAL "thread")
  list(APPEND sources bad_input_test.cpp captures_test.cpp formats_test.cpp keys_test.cpp
       real_data_test.cpp real_feeds_test.cpp saved_files_test.cpp selection_test.cpp
       trades_test.cpp values_test.cpp database_test.cpp examples_test.cpp job_refusal_test.cpp
       plan_test.cpp where_test.cpp)
  add_test(NAME Where.RandomExpressionsAgreeWithFractions
    COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/random_expressions.py $<TARGET_FILE:tapeline_cli>)
endif()

tapeline_test(cli_test CONCURRENT SOURCES ${sources}
  LIBRARIES nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(cli_test tapeline_cli)
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_DEFINITIONS TAPELINE_BINARY_DIR="${PROJECT_BINARY_DIR}")
set_source_files_properties(examples_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TAPELINE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
