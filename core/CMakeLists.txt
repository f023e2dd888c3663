find_package(hwy REQUIRED)
pkg_check_modules(xxhash REQUIRED libxxhash)

tapeline_library(core)
tapeline_folders(tapeline_core src src/merge src/operators src/tables)
# Highway includes it again for each instruction set.
set_source_files_properties(src/merge/simd_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# xxHash is used as a header only, so an installed copy does not need it.
target_include_directories(tapeline_core SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_link_libraries(tapeline_core PRIVATE hwy::hwy)
