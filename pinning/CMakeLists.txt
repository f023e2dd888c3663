pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.5)

tapeline_library(pinning
  src/assembly.cpp
  src/automatic_fusion.cpp
  src/blueprint.cpp
  src/constraints.cpp
  src/deadlock.cpp
  src/dot_drawing.cpp
  src/element.cpp
  src/fusion.cpp
  src/graph.cpp
  src/host_check.cpp
  src/idler.cpp
  src/layout.cpp
  src/machine.cpp
  src/manual_fusion.cpp
  src/numa_memory.cpp
  src/placement.cpp
  src/resize_requests.cpp
  src/resize_rules.cpp
  src/shape.cpp
  src/shape_rules.cpp
  src/text_drawing.cpp
  src/threaded_run.cpp
  src/topology.cpp
  src/workers.cpp)
tapeline_join_folders(tapeline_pinning)
target_link_libraries(tapeline_pinning
  PUBLIC tapeline::core
  PRIVATE PkgConfig::HWLOC Threads::Threads)
