target_sources(tapeline_feeds PRIVATE
  binary_feed.cpp
  row_kinds.cpp
  side_column.cpp
  symbols.cpp
  trade_columns.cpp
  trade_details.cpp
  trade_outlet.cpp
  trade_reader.cpp
  trade_rows.cpp)
