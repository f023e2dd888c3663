tapeline_test(rig_test CONCURRENT SOURCES rig_test.cpp LIBRARIES tapeline::perf)

if(TAPELINE_COMMAND AND NOT TAPELINE_SANITIZE)
  add_test(NAME FileBenchmark.RefusesAWrongOutput
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/file_merge.sh ${PROJECT_SOURCE_DIR}/perf
            $<TARGET_FILE:write_tables> $<TARGET_FILE:tapeline_cli>)
endif()
