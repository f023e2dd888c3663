target_sources(tapeline_feeds PRIVATE
  chunk.cpp
  external_sort.cpp
  run.cpp
  run_merger.cpp
  sort_space.cpp
  sorter.cpp
  spill_file.cpp
  workers.cpp)
