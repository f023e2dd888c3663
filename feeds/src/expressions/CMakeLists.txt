target_sources(tapeline_feeds PRIVATE
  checker.cpp
  expression.cpp
  fraction.cpp
  machine.cpp
  parser.cpp
  row_condition.cpp
  row_fields.cpp
  tokens.cpp
  trade_fields.cpp)
