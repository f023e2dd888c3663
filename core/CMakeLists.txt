find_package(hwy REQUIRED)

tapeline_library(core
  src/counters.cpp
  src/merge/group_table.cpp
  src/merge/merge_counters.cpp
  src/merge/merge_error.cpp
  src/merge/options.cpp
  src/merge/selection.cpp
  src/merge/simd_kernels.cpp)
target_link_libraries(tapeline_core PRIVATE hwy::hwy)
