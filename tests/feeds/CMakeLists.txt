find_package(hwy REQUIRED)
find_package(ZLIB REQUIRED)

# tapeline_feeds_test(NAME ...) is tapeline_test() for the wings of feeds/.
function(tapeline_feeds_test name)
  tapeline_test(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE tapeline::wings)
endfunction()

tapeline_feeds_test(feeds_test UNITY
  SOURCES line_scan_test.cpp row_reader_test.cpp table_head_test.cpp input_source_test.cpp
          index_table_test.cpp trade_outlet_test.cpp
  LIBRARIES hwy::hwy ZLIB::ZLIB)

foreach(folder bytes capture dbn duplicates feed_set iex itch lines live nats phlx pillar sinks sorter tape taq values)
  add_subdirectory(${folder})
endforeach()
tapeline_feeds_test(groups_test CONCURRENT SOURCES groups_test.cpp)
tapeline_feeds_test(recording_test CONCURRENT UNITY SOURCES packet_ring_test.cpp rotation_test.cpp)
