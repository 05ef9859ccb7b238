add_executable(rewrite rewrite.c)
target_link_libraries(rewrite PRIVATE rewriter)
add_executable(call_kinds call_kinds.c ${PROJECT_SOURCE_DIR}/lib/tracer/preload/call_kinds.c)
add_executable(bench_drain bench_drain.c)
target_link_libraries(bench_drain PRIVATE recorder)

# The nvcc on the PATH may be a link or a script, so its place says nothing of the headers'. programs.py reads the answer.
find_package(CUDAToolkit 13 QUIET)
file(CONFIGURE OUTPUT toolkit.json CONTENT [=[
{"found": "@CUDAToolkit_FOUND@", "bin": "@CUDAToolkit_BIN_DIR@", "include": "@CUDAToolkit_INCLUDE_DIRS@",
 "libraries": "@CUDAToolkit_LIBRARY_DIR@"}
]=] @ONLY)

add_subdirectory(driver)
add_executable(host host.c)
fencepost_driver_program(host)
target_link_libraries(host PRIVATE Threads::Threads)

fencepost_pytest(tracer_rewrite FILES test_rewrite.py)
fencepost_pytest(tracer_host FILES test_host.py test_endings.py test_doctor.py)
fencepost_pytest(tracer_records THREADS FILES test_records.py)
fencepost_pytest(tracer_calls FILES test_calls.py test_footprints.py)
fencepost_pytest(tracer_idioms FILES test_idioms.py)
fencepost_c_test(wgmma_matrix SOURCES matrix.c LIBRARIES ptx)
fencepost_c_test(tracer_limits SOURCES limits.c LIBRARIES recorder)
fencepost_c_test(tensor_maps SOURCES tensor_maps.c LIBRARIES ptx)
