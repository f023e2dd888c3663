# Real processes and sockets, driven from Python so that the other end shares no code with Tapeline.
foreach(suite all_venues bench endurance engine feeds groups learned_hold publishing recording
              rehearsal replay rotation watching)
  add_test(NAME Live.${suite} COMMAND python3 -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Live.${suite} PROPERTIES
    ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 400)
endforeach()
foreach(suite multicast nats_remote nats_standby receivers service)
  add_test(NAME Live.${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in_namespace
           python3 -B -m unittest -v test_${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Live.${suite} PROPERTIES
    ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 400 SKIP_RETURN_CODE 77)
endforeach()
add_executable(momentum ${PROJECT_SOURCE_DIR}/examples/backtest/main.cpp)
tapeline_configure(momentum)
target_compile_options(momentum PRIVATE -O0)
target_link_libraries(momentum PRIVATE tapeline::engine)
add_test(NAME Live.backtest COMMAND python3 -B -m unittest -v test_backtest
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Live.backtest PROPERTIES TIMEOUT 400
  ENVIRONMENT "TAPELINE=$<TARGET_FILE:tapeline_cli>;MOMENTUM=$<TARGET_FILE:momentum>")
# It replaces malloc, as a sanitizer does, and reads a register to trap system calls.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT TAPELINE_SANITIZE)
  add_executable(watched_handler watched_handler.cpp)
  tapeline_configure(watched_handler)
  target_compile_options(watched_handler PRIVATE -O0)
  target_link_libraries(watched_handler PRIVATE tapeline::engine ${CMAKE_DL_LIBS})
  add_test(NAME Live.quiet_path COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in_namespace
           python3 -B -m unittest -v test_quiet_path WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Live.quiet_path PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77 PROCESSORS 2
    ENVIRONMENT "TAPELINE=$<TARGET_FILE:tapeline_cli>;WATCHED_HANDLER=$<TARGET_FILE:watched_handler>")
endif()
# Both of their threads spin.
set_tests_properties(Live.bench Live.receivers PROPERTIES PROCESSORS 2)
# The sanitizers get the quick tests alone.
set(nats_tests test_nats test_nats_in_flight test_nats_quotes)
if(TAPELINE_SANITIZE)
  set(nats_tests test_nats.Tapes)
endif()
add_test(NAME Live.nats COMMAND python3 -B -m unittest -v ${nats_tests}
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Live.nats Live.nats_remote Live.nats_standby PROPERTIES
  ENVIRONMENT TAPELINE=$<TARGET_FILE:tapeline_cli> TIMEOUT 400
  SKIP_REGULAR_EXPRESSION "OK .skipped=")
