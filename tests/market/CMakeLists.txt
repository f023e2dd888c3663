find_package(nlohmann_json REQUIRED)

tapeline_test(market_test SOURCES market_test.cpp
  LIBRARIES tapeline::perf tapeline::feeds nlohmann_json::nlohmann_json)

# In Python, so that the books which check the true quotes share no code with those that wrote them.
add_test(NAME Market.books COMMAND python3 -B -m unittest -v test_books
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Market.books PROPERTIES
  ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 400)
