target_sources(tapeline_feeds PRIVATE
  trade_columns.cpp
  trade_details.cpp
  trade_reader.cpp)
