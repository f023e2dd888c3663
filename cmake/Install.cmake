# What find_package(tapeline) reads. Each library installs itself, in tapeline_library().

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tapeline)

install(EXPORT tapeline-targets NAMESPACE tapeline:: DESTINATION ${package_dir})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/tapeline-config.cmake.in
  ${PROJECT_BINARY_DIR}/package/tapeline-config.cmake
  INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
# What is installed outside detail/ is kept in every later release.
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/tapeline-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
