target_sources(tapeline_feeds PRIVATE
  address.cpp)
