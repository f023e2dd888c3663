target_sources(tapeline_feeds PRIVATE
  byte_sink.cpp
  csv_sink.cpp
  digest.cpp
  temporary_file.cpp)
