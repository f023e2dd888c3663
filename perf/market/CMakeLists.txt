find_package(fmt REQUIRED)

# The synthetic market behind `generate` and `demo`. It is not installed.
add_library(tapeline_market STATIC)
add_library(tapeline::market ALIAS tapeline_market)
tapeline_configure(tapeline_market)
tapeline_folders(tapeline_market src)
target_include_directories(tapeline_market PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tapeline_market PRIVATE tapeline::wings fmt::fmt)
