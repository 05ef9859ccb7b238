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
if(CUDAToolkit_FOUND)
  add_subdirectory(sim)
  # Without a run path it loads whichever driver the test chooses.
  add_executable(host host.c)
  set_target_properties(host PROPERTIES SKIP_BUILD_RPATH ON)
  target_include_directories(host SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(host PRIVATE -fno-sanitize=all)
  target_link_options(host PRIVATE -fno-sanitize=all)
  target_link_libraries(host PRIVATE sim_driver Threads::Threads)
endif()

fencepost_pytest(tracer_rewrite FILES test_rewrite.py)
fencepost_pytest(tracer_host FILES test_host.py test_endings.py)
fencepost_pytest(tracer_records THREADS FILES test_records.py)
fencepost_pytest(tracer_idioms FILES test_idioms.py)
fencepost_c_test(wgmma_matrix SOURCES matrix.c LIBRARIES ptx)
fencepost_c_test(tensor_maps SOURCES tensor_maps.c LIBRARIES ptx)
