# Python cannot load a sanitized module. The tables' own tests run under the sanitizers.
if(TAPELINE_SANITIZE)
  return()
endif()

foreach(step Environment Wheel Package Dask Install)
  string(TOLOWER ${step} argument)
  add_test(NAME Python.${step} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${argument})
  # They take longest, and so start first.
  set_tests_properties(Python.${step} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1500 COST 1000)
endforeach()
set_tests_properties(Python.Environment PROPERTIES FIXTURES_SETUP python)
set_tests_properties(Python.Wheel PROPERTIES FIXTURES_REQUIRED python FIXTURES_SETUP wheel)
set_tests_properties(Python.Package Python.Dask Python.Install PROPERTIES FIXTURES_REQUIRED wheel)
set_tests_properties(Python.Install PROPERTIES LABELS long)
