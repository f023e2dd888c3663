find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

tapeline_library(engine)
tapeline_precompile(tapeline_engine <fmt/core.h> <map> <memory_resource> <variant>)
tapeline_folders(tapeline_engine duplicates feed_set graph inputs replay surveys)
target_link_libraries(tapeline_engine PUBLIC tapeline::wings tapeline::pinning
                      PRIVATE fmt::fmt PkgConfig::httplib PkgConfig::toml)

# These run once for a job and not for each record, so optimising them would only slow the build.
add_library(tapeline_setup OBJECT)
tapeline_configure(tapeline_setup)
tapeline_precompile(tapeline_setup <fmt/core.h> <map> <memory_resource> <variant>)
tapeline_folders(tapeline_setup job_file json live outputs plan run wiring)
set_target_properties(tapeline_setup PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tapeline_setup PRIVATE -O0)
target_include_directories(tapeline_setup PRIVATE include ${PROJECT_SOURCE_DIR})
target_link_libraries(tapeline_setup PRIVATE tapeline::wings tapeline::pinning fmt::fmt
                      nlohmann_json::nlohmann_json PkgConfig::httplib PkgConfig::toml)
target_sources(tapeline_engine PRIVATE $<TARGET_OBJECTS:tapeline_setup>)

# A FeedSet opens its inputs as a job does, so it is part of the engine.
add_library(tapeline_feeds INTERFACE)
add_library(tapeline::feeds ALIAS tapeline_feeds)
set_target_properties(tapeline_feeds PROPERTIES EXPORT_NAME feeds)
target_link_libraries(tapeline_feeds INTERFACE tapeline::engine)
install(TARGETS tapeline_feeds EXPORT tapeline-targets)
