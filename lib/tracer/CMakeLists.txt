# Rewrites PTX.
file(GLOB sources CONFIGURE_DEPENDS rewriter/*.c)
add_library(rewriter STATIC ${sources})
set(probe ${CMAKE_CURRENT_SOURCE_DIR}/rewriter/probe.ptx)
set_source_files_properties(rewriter/probe.c PROPERTIES OBJECT_DEPENDS ${probe} COMPILE_DEFINITIONS FP_PROBE_PATH="${probe}")
target_link_libraries(rewriter PUBLIC image ptx text)

# The library that `record` preloads. It is built beside the command, and needs nothing but libc.
set(library_folder ${CMAKE_INSTALL_LIBDIR}/fencepost)
file(GLOB sources CONFIGURE_DEPENDS preload/*.c)
add_library(fencepost-tracer MODULE ${sources})
set_target_properties(fencepost-tracer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} C_VISIBILITY_PRESET hidden)
# A sanitizer's runtime cannot be brought into a program that was built without it. hooks.c needs sibling calls.
target_compile_options(fencepost-tracer PRIVATE -fno-sanitize=all -O2 -foptimize-sibling-calls)
target_link_options(fencepost-tracer PRIVATE -fno-sanitize=all -Wl,-Bsymbolic -Wl,--no-undefined)
target_link_libraries(fencepost-tracer PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS fencepost-tracer DESTINATION ${library_folder})

# The program that `doctor` records.
add_executable(fencepost-doctor doctor/steps.c)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/doctor/kernels.ptx)
set_source_files_properties(doctor/steps.c PROPERTIES OBJECT_DEPENDS ${kernels} COMPILE_DEFINITIONS FP_KERNELS_PATH="${kernels}")
set_target_properties(fencepost-doctor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(fencepost-doctor PRIVATE -fno-sanitize=all)
target_link_options(fencepost-doctor PRIVATE -fno-sanitize=all)
target_link_libraries(fencepost-doctor PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS fencepost-doctor DESTINATION ${library_folder})

# Runs the program, and writes its traces.
file(GLOB sources CONFIGURE_DEPENDS recorder/*.c recorder/expand/*.c)
add_library(recorder STATIC ${sources})
file(RELATIVE_PATH library_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/fencepost)
target_compile_definitions(recorder PRIVATE FP_LIBRARY_NAME="$<TARGET_FILE_NAME:fencepost-tracer>"
                           FP_LIBRARY_FROM_COMMAND="${library_from_command}")
target_link_libraries(recorder PUBLIC input rewriter gpus PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(recorder fencepost-doctor fencepost-tracer)
