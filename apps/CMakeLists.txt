add_subdirectory(cli)
if(TAPELINE_PYTHON)
  add_subdirectory(python)
endif()
