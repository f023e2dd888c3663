target_sources(tapeline_feeds PRIVATE
  copy_rules.cpp
  coverage.cpp
  deduplicating.cpp
  deduplicator.cpp
  recent_trades.cpp)
