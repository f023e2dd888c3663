pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.5)

tapeline_library(pinning)
tapeline_folders(tapeline_pinning src)
target_link_libraries(tapeline_pinning
  PUBLIC tapeline::core
  PRIVATE PkgConfig::HWLOC Threads::Threads)
