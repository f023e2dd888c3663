target_sources(tapeline_feeds PRIVATE
  as_rows.cpp
  bad_records.cpp
  byte_sink.cpp
  database_output.cpp
  digest.cpp
  line_writer.cpp
  reject_log.cpp
  reject_sinks.cpp
  restyler.cpp
  row_sink.cpp
  spelling.cpp
  sqlite.cpp
  table_output.cpp
  temporary_file.cpp
  trade_line.cpp
  trade_sink.cpp)
