find_package(fmt REQUIRED)

# The synthetic market behind `generate` and `demo`. It is not installed.
add_library(tapeline_market STATIC
  src/capture.cpp
  src/generate.cpp
  src/itch_feed.cpp
  src/manifest.cpp
  src/options_market.cpp
  src/order_flow.cpp
  src/pillar_feed.cpp
  src/stream.cpp
  src/tables.cpp)
add_library(tapeline::market ALIAS tapeline_market)
tapeline_configure(tapeline_market)
tapeline_precompile(tapeline_market <deque> <fmt/core.h> <set>)
target_include_directories(tapeline_market PUBLIC include)
target_link_libraries(tapeline_market PRIVATE tapeline::feeds fmt::fmt)
