target_sources(tapeline_feeds PRIVATE
  groups.cpp
  key_plan.cpp
  row_key.cpp
  row_reader.cpp)
