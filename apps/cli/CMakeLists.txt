find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_executable(tapeline_cli)
tapeline_configure(tapeline_cli)
tapeline_folders(tapeline_cli . bench)
set_target_properties(tapeline_cli PROPERTIES
  OUTPUT_NAME tapeline
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tapeline_cli PRIVATE .)
target_compile_definitions(tapeline_cli PRIVATE TAPELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tapeline_cli PRIVATE tapeline::engine tapeline::perf CLI11::CLI11 fmt::fmt)
# Nothing here runs for each record, and optimising its libraries' templates would take a third of
# the whole build.
target_compile_options(tapeline_cli PRIVATE -O0)
# The linker keeps the first copy of a template, such as std::string, which must be an optimised one.
target_sources(tapeline_cli PRIVATE $<TARGET_OBJECTS:tapeline_wings>)

option(TAPELINE_SYSTEMD "Notify systemd if libsystemd is installed" ON)
if(TAPELINE_SYSTEMD)
  pkg_check_modules(systemd IMPORTED_TARGET libsystemd)
endif()
if(TAPELINE_SYSTEMD AND systemd_FOUND)
  tapeline_folders(tapeline_cli systemd)
  target_link_libraries(tapeline_cli PRIVATE PkgConfig::systemd)
  if(TAPELINE_TESTS)  # So that the other branch is compiled and linted too.
    add_library(tapeline_no_systemd OBJECT no_systemd/supervisor.cpp)
    tapeline_configure(tapeline_no_systemd)
    target_include_directories(tapeline_no_systemd PRIVATE .)
    target_link_libraries(tapeline_no_systemd PRIVATE tapeline::engine)
  endif()
else()
  tapeline_folders(tapeline_cli no_systemd)
endif()

install(TARGETS tapeline_cli)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tapeline)
