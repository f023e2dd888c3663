find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

Python_add_library(tapeline_python MODULE WITH_SOABI
  native/arrow_batches.cpp
  native/huge_pages.cpp
  native/module.cpp
  native/tape_run.cpp
  native/trade_columns.cpp)
tapeline_configure(tapeline_python)
set_target_properties(tapeline_python PROPERTIES OUTPUT_NAME _native CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(tapeline_python PRIVATE TAPELINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tapeline_python PRIVATE tapeline::engine pybind11::headers)
# Other modules in the process may hold other versions of the same templates.
target_link_options(tapeline_python PRIVATE LINKER:--exclude-libs,ALL)
# It runs once a batch, and pybind11 is slow to optimise.
set_source_files_properties(native/module.cpp PROPERTIES COMPILE_OPTIONS -O0)
# The linker keeps the first copy of a template, such as std::string, which must be an optimised one.
target_sources(tapeline_python PRIVATE $<TARGET_OBJECTS:tapeline_wings>)

if(SKBUILD)
  install(TARGETS tapeline_python DESTINATION tapeline COMPONENT python)
  install(TARGETS tapeline_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
