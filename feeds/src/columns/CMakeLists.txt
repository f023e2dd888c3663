target_sources(tapeline_feeds PRIVATE
  symbol_column.cpp
  time_column.cpp
  time_names.cpp
  time_place.cpp
  value_shapes.cpp
  vocabulary.cpp
  zone_check.cpp)
