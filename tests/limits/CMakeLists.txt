# A sanitizer's own memory does not fit under the cap.
if(NOT TAPELINE_SANITIZE)
  add_test(NAME Limits.AreRefusedUnderAMemoryCap COMMAND python3 -B -m unittest -v test_limits
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Limits.AreRefusedUnderAMemoryCap PROPERTIES
    ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 600)
endif()
