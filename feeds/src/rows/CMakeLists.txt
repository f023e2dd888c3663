target_sources(tapeline_feeds PRIVATE
  groups.cpp
  row_reader.cpp
  row_source.cpp)
