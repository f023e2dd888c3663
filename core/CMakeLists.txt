find_package(hwy REQUIRED)
pkg_check_modules(xxhash REQUIRED libxxhash)

tapeline_library(core
  src/counters.cpp
  src/merge/group_table.cpp
  src/merge/merge_counters.cpp
  src/merge/merge_error.cpp
  src/merge/options.cpp
  src/merge/selection.cpp
  src/merge/simd_kernels.cpp
  src/names.cpp
  src/operators/bars.cpp
  src/tables/gather.cpp
  src/tables/merge_sorted.cpp
  src/tables/partitioned_table.cpp
  src/tables/sort.cpp
  src/tables/sort_keys.cpp
  src/tables/stack.cpp
  src/tables/table.cpp
  src/tables/ticking_table.cpp
  src/tables/ticking_view.cpp)

# xxHash is used as a header only, so an installed copy does not need it.
target_include_directories(tapeline_core SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_link_libraries(tapeline_core PRIVATE hwy::hwy)
