find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# The flags of a merge and its reports, which the Python module takes and gives too.
add_library(tapeline_flags STATIC flags.cpp json_reports.cpp merge_flags.cpp)
tapeline_configure(tapeline_flags)
set_target_properties(tapeline_flags PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tapeline_flags PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR})
target_link_libraries(tapeline_flags
  PUBLIC tapeline::engine fmt::fmt nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)

add_executable(tapeline_cli
  advise_command.cpp advise_page.cpp bench/bench_command.cpp bench/bench_flags.cpp
  bench/doctor_command.cpp bench/result_json.cpp bench/result_page.cpp bench/result_remarks.cpp
  bench/result_text.cpp
  command_line.cpp demo_command.cpp generate_command.cpp inspect_command.cpp
  job_commands.cpp job_flags.cpp main.cpp market_flags.cpp merge_command.cpp
  progress_bar.cpp signals.cpp standard_streams.cpp text_table.cpp top_command.cpp)
tapeline_configure(tapeline_cli)
set_target_properties(tapeline_cli PROPERTIES
  OUTPUT_NAME tapeline
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(tapeline_cli PRIVATE TAPELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tapeline_cli PRIVATE tapeline_flags tapeline::market tapeline_rig)
# Nothing here runs for each record, and optimising its libraries' templates would take a third of
# the whole build.
target_compile_options(tapeline_flags PRIVATE -O0)
target_compile_options(tapeline_cli PRIVATE -O0)
tapeline_precompile(tapeline_cli <fmt/format.h> <map> <memory_resource> <set> <variant>)
install(TARGETS tapeline_cli)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tapeline)
