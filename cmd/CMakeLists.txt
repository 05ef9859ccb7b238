file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fencepost ${sources})
set_target_properties(fencepost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fencepost PRIVATE
  analysis
  input
  recorder
  render
  stats
  text
  tracefmt
)
install(TARGETS fencepost)
add_subdirectory(package)
