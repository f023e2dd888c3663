target_sources(tapeline_feeds PRIVATE
  hold_trials.cpp
  message_log.cpp
  packet_sender.cpp
  request_server.cpp
)
