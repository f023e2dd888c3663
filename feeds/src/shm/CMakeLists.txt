target_sources(tapeline_feeds PRIVATE
  publisher.cpp
  publishing.cpp
  shared_file.cpp
  shared_tape_input.cpp
  subscriber.cpp
)
