foreach(suite files examples subject)
  add_test(NAME Release.${suite} COMMAND python3 -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Release.${suite} PROPERTIES TIMEOUT 400 SKIP_REGULAR_EXPRESSION "OK .skipped="
    ENVIRONMENT "TAPELINE=$<TARGET_FILE:tapeline_cli>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/live")
endforeach()
