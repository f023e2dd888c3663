# The examples of README.md and docs/, as they are written. tests/python runs those in Python.
# The sanitizers see the same code through the other tests.
if(TAPELINE_SANITIZE)
  return()
endif()

file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(APPEND pages ${PROJECT_SOURCE_DIR}/README.md)
set(woven ${CMAKE_CURRENT_BINARY_DIR}/examples.cpp)
add_custom_command(OUTPUT ${woven}
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/weave.py ${woven}
  DEPENDS weave.py pages.py examples.cpp.in ${pages} VERBATIM)
# It has a user's flags and not the project's warnings, since examples leave names unused.
add_executable(manual_examples ${woven})
target_compile_options(manual_examples PRIVATE -O0)
target_link_libraries(manual_examples PRIVATE tapeline::perf)

foreach(suite pages files live)
  set(launcher ${CMAKE_CURRENT_SOURCE_DIR}/on_example_host)
  if(suite STREQUAL "pages")
    set(launcher)
  endif()
  add_test(NAME Manual.${suite} COMMAND ${launcher} python3 -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Manual.${suite} PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77 ENVIRONMENT
    "TAPELINE=$<TARGET_FILE:tapeline_cli>;TAPELINE_EXAMPLES=$<TARGET_FILE:manual_examples>;MOMENTUM=$<TARGET_FILE:momentum>")
endforeach()
