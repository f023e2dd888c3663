find_package(fmt REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

# What the applications share. It is not installed.
add_library(tapeline_job STATIC
  src/advise.cpp
  src/arrival_times.cpp
  src/bounds.cpp
  src/checks.cpp
  src/commit_run.cpp
  src/complete_plan.cpp
  src/control.cpp
  src/duplicates.cpp
  src/file_identity.cpp
  src/input_spec.cpp
  src/inputs.cpp
  src/inspect.cpp
  src/job_file/graph_builder.cpp
  src/job_file/intake.cpp
  src/job_file/job_file.cpp
  src/job_file/job_plan.cpp
  src/job_file/job_runner.cpp
  src/job_file/job_summary.cpp
  src/job_file/job_words.cpp
  src/job_file/merge_stages.cpp
  src/job_file/plumbing.cpp
  src/job_file/region_stages.cpp
  src/job_file/section.cpp
  src/job_file/sink_files.cpp
  src/job_file/stage_order.cpp
  src/job_file/toml_file.cpp
  src/job_file/wiring.cpp
  src/job_file/wiring_rules.cpp
  src/live/gauges.cpp
  src/live/live_run.cpp
  src/live/live_spec.cpp
  src/live/metrics_server.cpp
  src/live/nats_spec.cpp
  src/live/pace.cpp
  src/live/snapshot_file.cpp
  src/memory_check.cpp
  src/merge_options.cpp
  src/open_input.cpp
  src/order_check.cpp
  src/order_errors.cpp
  src/output_spec.cpp
  src/outputs.cpp
  src/packet_pipeline.cpp
  src/path_options.cpp
  src/patterns.cpp
  src/plan.cpp
  src/quantities.cpp
  src/row_merge.cpp
  src/row_pipeline.cpp
  src/run_merge.cpp
  src/secrets.cpp
  src/stream_ports.cpp
  src/summary.cpp
  src/trade_merge.cpp
  src/trade_pipeline.cpp
  src/trade_readers.cpp)
add_library(tapeline::job ALIAS tapeline_job)
tapeline_configure(tapeline_job)
set_target_properties(tapeline_job PROPERTIES POSITION_INDEPENDENT_CODE ON)
tapeline_precompile(tapeline_job <fmt/core.h> <memory_resource>)
target_include_directories(tapeline_job PUBLIC include PRIVATE src)
target_link_libraries(tapeline_job PUBLIC tapeline::feeds tapeline::pinning
  PRIVATE fmt::fmt PkgConfig::httplib PkgConfig::toml)
