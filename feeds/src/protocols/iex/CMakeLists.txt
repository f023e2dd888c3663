target_sources(tapeline_feeds PRIVATE
  iex_decoder.cpp
)
