target_sources(tapeline_lines PRIVATE
  iex_tp.cpp mold_udp64.cpp pillar_packets.cpp)
