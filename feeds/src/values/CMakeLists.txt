target_sources(tapeline_feeds PRIVATE
  date_resolver.cpp
  number.cpp
  number_advice.cpp
  numeral.cpp
  numeric_style.cpp
  numeric_time.cpp
  sortable_number.cpp
  time_advice.cpp
  time_column.cpp
  time_reader.cpp
  time_style.cpp
  written_date.cpp
  written_time.cpp
  zone.cpp)
