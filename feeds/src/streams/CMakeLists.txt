target_sources(tapeline_feeds PRIVATE
  capture_feed.cpp
  capture_merge.cpp
  feed_candidates.cpp
  packet_interleaver.cpp
  stream_decoder.cpp
  stream_ties.cpp)
