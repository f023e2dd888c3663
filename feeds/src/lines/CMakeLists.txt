target_sources(tapeline_feeds PRIVATE
  arbiter_order.cpp
  arbiter_retransmissions.cpp
  arbiter_suspects.cpp
  epochs.cpp
  fingerprints.cpp
  held_packets.cpp
  kinship.cpp
  line_arbiter.cpp
  line_table.cpp
  lost_ranges.cpp
  open_streams.cpp
  placement.cpp
  stream.cpp
  stream_set.cpp
)
