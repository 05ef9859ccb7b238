# The system's Python comes first, because .ci/setup installs pytest and jsonschema for that one.
find_program(FENCEPOST_PYTHON python3 HINTS /usr/bin REQUIRED)

# fencepost_pytest(NAME [THREADS] [FILES file...] [ENV KEY=VALUE...]) runs the calling folder's test_*.py, or FILES.
# THREADS, here and below, adds the test to those that CI repeats under ThreadSanitizer.
function(fencepost_pytest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg THREADS "" "FILES;ENV")
  if(NOT arg_FILES)
    set(arg_FILES .)
  endif()
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${FENCEPOST_PYTHON} -B -m pytest -q -rsfE -p no:cacheprovider ${arg_FILES})
  set_property(TEST ${name} PROPERTY ENVIRONMENT FENCEPOST=${PROJECT_BINARY_DIR}/fencepost
               FENCEPOST_BUILD=${PROJECT_BINARY_DIR} FENCEPOST_SANITIZE=${FENCEPOST_SANITIZE} ${arg_ENV})
  set_property(TEST ${name} PROPERTY LABELS $<$<BOOL:${arg_THREADS}>:threads>)
endfunction()

# fencepost_c_test(NAME [THREADS] SOURCES file... LIBRARIES target... [ARGS argument...]) builds and runs test_NAME.
# It passes by exiting with 0. To skip, it prints "SKIPPED: why" and exits with 77.
function(fencepost_c_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg THREADS "" "SOURCES;LIBRARIES;ARGS")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test_${name} ${arg_ARGS})
  set_property(TEST ${name} PROPERTY SKIP_RETURN_CODE 77)
  set_property(TEST ${name} PROPERTY LABELS $<$<BOOL:${arg_THREADS}>:threads>)
endfunction()

# Each folder with a CMakeLists.txt is one suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
