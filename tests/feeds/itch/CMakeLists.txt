tapeline_feeds_test(itch_test UNITY SOURCES day_file_test.cpp decoder_test.cpp)
