# Relacy switches stacks behind a sanitizer's back and replaces operator new.
if(TAPELINE_SANITIZE)
  return()
endif()

find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED)

foreach(test ring_model_test shared_model_test)
  tapeline_test(${test} OPTIMISED SOURCES ${test}.cpp)
  foreach(folder core/include feeds/include .)
    target_include_directories(${test} PRIVATE ${PROJECT_SOURCE_DIR}/${folder})
  endforeach()
  target_include_directories(${test} SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
  target_compile_definitions(${test} PRIVATE TAPELINE_SOURCE="${PROJECT_SOURCE_DIR}")
  # A fortified longjmp, which Ubuntu has by default, refuses to jump to another fibre's stack.
  target_compile_options(${test} PRIVATE -U_FORTIFY_SOURCE -O2)
endforeach()
