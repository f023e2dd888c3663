# A part of tapeline_feeds that the lines simulation can link without building the rest.
add_library(tapeline_lines OBJECT
  arbiter_heartbeats.cpp
  arbiter_misnumbering.cpp
  arbiter_order.cpp
  arbiter_retransmissions.cpp
  arbiter_suspects.cpp
  arbiter_witnesses.cpp
  epochs.cpp
  fingerprints.cpp
  held_packets.cpp
  kinship.cpp
  line_arbiter.cpp
  line_table.cpp
  lost_ranges.cpp
  open_streams.cpp
  placement.cpp
  stream.cpp
  stream_ends.cpp
  stream_set.cpp
)
tapeline_configure(tapeline_lines)
tapeline_precompile(tapeline_lines <fmt/core.h>)
tapeline_join_folders(tapeline_lines)
set_target_properties(tapeline_lines PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tapeline_lines
  PUBLIC ${PROJECT_SOURCE_DIR}/feeds/include
  PRIVATE ${PROJECT_SOURCE_DIR}/feeds/src)
target_include_directories(tapeline_lines SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
target_link_libraries(tapeline_lines PUBLIC tapeline::core PRIVATE fmt::fmt)

target_sources(tapeline_feeds PRIVATE $<TARGET_OBJECTS:tapeline_lines>)
