add_executable(fencepost_generate generate.c emit.c regular_shapes.c sync_shapes.c)
target_link_libraries(fencepost_generate PRIVATE tracefmt)
set_target_properties(fencepost_generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
fencepost_pytest(shapes THREADS)
