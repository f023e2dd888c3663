find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(tapeline_cli
  command_line.cpp main.cpp merge_command.cpp progress_bar.cpp signals.cpp
  standard_streams.cpp stats.cpp)
tapeline_configure(tapeline_cli)
set_target_properties(tapeline_cli PROPERTIES
  OUTPUT_NAME tapeline
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(tapeline_cli PRIVATE TAPELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tapeline_cli
  PRIVATE tapeline::job CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# These run once, and optimising their libraries' templates would take a third of the whole build.
set_source_files_properties(command_line.cpp stats.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS tapeline_cli)
