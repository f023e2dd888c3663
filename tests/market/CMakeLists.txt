find_package(nlohmann_json REQUIRED)

tapeline_test(market_test SOURCES market_test.cpp
  LIBRARIES tapeline::perf tapeline::feeds nlohmann_json::nlohmann_json)
