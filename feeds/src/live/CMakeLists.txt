target_sources(tapeline_feeds PRIVATE
  kernel_receiver.cpp
  live_source.cpp
  live_stream.cpp
  recovery.cpp
  udp_feed.cpp
  udp_socket.cpp
)
