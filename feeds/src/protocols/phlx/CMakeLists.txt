target_sources(tapeline_feeds PRIVATE
  option_sales.cpp
  topo.cpp
  trade_feed.cpp
)
