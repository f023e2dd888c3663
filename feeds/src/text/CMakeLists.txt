target_sources(tapeline_feeds PRIVATE
  csv_cursor.cpp
  csv_record.cpp
  header.cpp
  integer_key.cpp
  iso_time.cpp
  key_agreement.cpp
  key_format.cpp
  line_scan.cpp
  other_formats.cpp
  schema.cpp
  split_time.cpp
  time_hints.cpp
  utf8.cpp)
