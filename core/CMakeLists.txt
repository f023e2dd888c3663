tapeline_library(core src/counters.cpp)
