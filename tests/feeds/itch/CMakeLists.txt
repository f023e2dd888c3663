tapeline_feeds_test(itch_test SOURCES day_file_test.cpp decoder_test.cpp)
