target_sources(tapeline_feeds PRIVATE
  block_header.cpp
  continuity.cpp
  record_decoder.cpp
  record_encoder.cpp
  tape_reader.cpp
  tape_writer.cpp)
