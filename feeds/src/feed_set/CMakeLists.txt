target_sources(tapeline_feeds PRIVATE feed_set.cpp own_protocol.cpp sorted_files.cpp)
