target_sources(tapeline_feeds PRIVATE
  dbn_file.cpp
  framing.cpp
  metadata.cpp
  publishers.cpp
  record_decoder.cpp
  symbology.cpp
)
