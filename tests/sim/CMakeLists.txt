add_subdirectory(topology)
