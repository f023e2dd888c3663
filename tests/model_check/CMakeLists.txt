# Relacy switches stacks behind a sanitizer's back and replaces operator new.
if(TAPELINE_SANITIZE)
  return()
endif()

find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp REQUIRED)

tapeline_test(ring_model_test OPTIMISED SOURCES ring_model_test.cpp)
target_include_directories(ring_model_test PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
target_include_directories(ring_model_test SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_compile_definitions(ring_model_test PRIVATE
  TAPELINE_RING_HEADER="${PROJECT_SOURCE_DIR}/core/include/tapeline/core/detail/ring.hpp")
# A fortified longjmp, which Ubuntu has by default, refuses to jump to another fibre's stack.
target_compile_options(ring_model_test PRIVATE -U_FORTIFY_SOURCE -O2)
