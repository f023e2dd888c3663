add_subdirectory(job)
add_subdirectory(cli)
