target_sources(tapeline_feeds PRIVATE
  clock_text.cpp
  columns.cpp
  row_names.cpp
  row_times.cpp
  taq_reader.cpp
  trailer.cpp)
