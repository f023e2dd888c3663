target_sources(tapeline_feeds PRIVATE
  block_pool.cpp
  byte_window.cpp
  decompress.cpp
  file_stream.cpp
  gzip_stream.cpp
  links.cpp)
