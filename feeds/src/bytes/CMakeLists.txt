target_sources(tapeline_feeds PRIVATE
  block_pool.cpp
  byte_window.cpp
  compress.cpp
  decompress.cpp
  file_stream.cpp
  gzip_encoder.cpp
  gzip_stream.cpp
  iconv_stream.cpp
  links.cpp
  transcode.cpp
  zip_stream.cpp
  zstd_encoder.cpp
  zstd_stream.cpp)
