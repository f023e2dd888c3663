find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

tapeline_test(cli_test CONCURRENT
  SOURCES bad_input_test.cpp command.cpp flags_test.cpp formats_test.cpp keys_test.cpp
          merge_test.cpp output_test.cpp progress_test.cpp real_data_test.cpp rejects_test.cpp
          saved_files_test.cpp selection_test.cpp sorting_test.cpp stack_test.cpp stats.cpp
          streaming_test.cpp trades_test.cpp values_test.cpp
  LIBRARIES nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_dependencies(cli_test tapeline_cli)
set_source_files_properties(command.cpp PROPERTIES
  COMPILE_DEFINITIONS TAPELINE_BINARY_DIR="${PROJECT_BINARY_DIR}")
