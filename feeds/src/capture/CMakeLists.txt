target_sources(tapeline_feeds PRIVATE
  address.cpp
  capture_reader.cpp
  capture_sink.cpp
  datagrams.cpp
  file_header.cpp
  fragments.cpp
  interface_table.cpp
  inventory.cpp
  link_types.cpp
  packet_encoding.cpp
  packet_rows.cpp
  pcap_section.cpp
  pcapng_section.cpp
  tick_scale.cpp)
