add_executable(run_ptx run_ptx.c)
target_link_libraries(run_ptx PRIVATE engine)

fencepost_pytest(engine_values FILES test_integers.py test_floats.py)
fencepost_pytest(engine_running FILES test_control.py test_memory.py)
fencepost_pytest(engine_schedules THREADS FILES test_schedules.py)
