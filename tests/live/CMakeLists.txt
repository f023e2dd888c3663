# Real processes and sockets, driven from Python so that the other end shares no code with Tapeline.
foreach(suite bench endurance engine feeds publishing replay watching)
  add_test(NAME Live.${suite} COMMAND python3 -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Live.${suite} PROPERTIES
    ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 400)
endforeach()
foreach(suite multicast nats_remote)
  add_test(NAME Live.${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in_namespace
           python3 -B -m unittest -v test_${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Live.${suite} PROPERTIES
    ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 400 SKIP_RETURN_CODE 77)
endforeach()
# Both of its threads spin.
set_tests_properties(Live.bench PROPERTIES PROCESSORS 2)
# The sanitizers get the quick tests alone.
set(nats_tests test_nats)
if(TAPELINE_SANITIZE)
  set(nats_tests test_nats.Tapes)
endif()
add_test(NAME Live.nats COMMAND python3 -B -m unittest -v ${nats_tests}
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Live.nats Live.nats_remote PROPERTIES
  ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 400
  SKIP_REGULAR_EXPRESSION "OK .skipped=")
