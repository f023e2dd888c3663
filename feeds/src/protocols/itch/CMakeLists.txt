target_sources(tapeline_feeds PRIVATE
  day_file.cpp
  dialects.cpp
  file_framing.cpp
  itch_protocol.cpp
  order_table.cpp
  spill_table.cpp
  symbol_directory.cpp
  time_and_sales.cpp
  trading_date.cpp
  zeroed_pages.cpp
)
