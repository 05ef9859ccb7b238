add_executable(run_ptx run_ptx.c)
target_link_libraries(run_ptx PRIVATE engine)

