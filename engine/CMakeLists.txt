find_package(fmt REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

tapeline_library(engine)
tapeline_precompile(tapeline_engine <fmt/core.h> <memory_resource>)
tapeline_folders(tapeline_engine duplicates feed_set graph inputs job_file live outputs plan replay run)
target_link_libraries(tapeline_engine PUBLIC tapeline::wings tapeline::pinning
  PRIVATE fmt::fmt PkgConfig::httplib PkgConfig::toml)

# A FeedSet opens its inputs as a job does, so it is part of the engine.
add_library(tapeline_feeds INTERFACE)
add_library(tapeline::feeds ALIAS tapeline_feeds)
set_target_properties(tapeline_feeds PROPERTIES EXPORT_NAME feeds)
target_link_libraries(tapeline_feeds INTERFACE tapeline::engine)
install(TARGETS tapeline_feeds EXPORT tapeline-targets)
