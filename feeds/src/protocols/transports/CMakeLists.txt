target_sources(tapeline_feeds PRIVATE
  iex_tp.cpp mold_udp64.cpp pillar_packets.cpp)
