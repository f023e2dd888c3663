# Inputs as a desk meets them, through the real command. Their bytes share no code with Tapeline.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS suites)
  string(REGEX REPLACE "^test_(.*)\\.py$" "\\1" suite ${file})
  # Two handlers can share only a multicast group, which must not leave the host.
  set(launcher "")
  if(suite STREQUAL "standby")
    set(launcher ${PROJECT_SOURCE_DIR}/tests/live/in_namespace)
  endif()
  add_test(NAME Inputs.${suite} COMMAND ${launcher} python3 -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Inputs.${suite} PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77
    ENVIRONMENT "TAPELINE=$<TARGET_FILE:tapeline_cli>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/live")
endforeach()
