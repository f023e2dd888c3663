target_sources(tapeline_feeds PRIVATE
  directory.cpp
  feed_types.cpp
  pillar_decoder.cpp
  sale_conditions.cpp
  source_clock.cpp
  symbol_file.cpp
  symbol_lines.cpp
  symbol_list.cpp
  symbol_xml.cpp
  trade_printer.cpp
  venue_request.cpp
)
