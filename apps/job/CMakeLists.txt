find_package(fmt REQUIRED)

# What the applications share. It is not installed.
add_library(tapeline_job STATIC
  src/checks.cpp
  src/file_identity.cpp
  src/inputs.cpp
  src/memory_check.cpp
  src/merge_graph.cpp
  src/merge_options.cpp
  src/quantities.cpp
  src/run_merge.cpp)
add_library(tapeline::job ALIAS tapeline_job)
tapeline_configure(tapeline_job)
target_include_directories(tapeline_job PUBLIC include)
target_link_libraries(tapeline_job PUBLIC tapeline::feeds tapeline::pinning PRIVATE fmt::fmt)
