target_sources(tapeline_feeds PRIVATE
  csv_cursor.cpp
  csv_record.cpp
  header.cpp
  layout.cpp
  line_scan.cpp
  other_formats.cpp
  sample.cpp
  table_head.cpp
  text_table.cpp
  utf8.cpp)
