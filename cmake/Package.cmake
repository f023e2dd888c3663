# `cpack` in the build directory makes a .deb of the command, the libraries and the manual.

install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN market EXCLUDE)

# Nothing is enabled, and /etc is left alone, since a job needs the site's own addresses.
if(TAPELINE_COMMAND)
  install(FILES examples/service/tapeline@.service DESTINATION lib/systemd/system)
  install(FILES examples/service/sysusers.conf DESTINATION lib/sysusers.d RENAME tapeline.conf)
  install(FILES examples/service/site.toml examples/service/alerts.yml
          DESTINATION ${CMAKE_INSTALL_DATADIR}/tapeline)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Tapeline")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The tapeline command, and the static C++ libraries with their headers.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "procps, tzdata")  # The unit reloads with procps's kill.
# What a program that links the libraries needs. The command does not.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pkg-config, libcctz-dev, libfmt-dev, libhwloc-dev, libhwy-dev, \
libisal-dev, libnats-dev, libsqlite3-dev, libtbb-dev, libxdp-dev, libbpf-dev, libzip-dev, libzstd-dev")
include(CPack)
