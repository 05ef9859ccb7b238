file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fencepost ${sources})
set_target_properties(fencepost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(fencepost PRIVATE
  input
  render
  text
  tracefmt
)
if(TARGET analysis)
  target_link_libraries(fencepost PRIVATE analysis)
else()
  target_link_options(fencepost PRIVATE -Wl,--warn-unresolved-symbols)
endif()
install(TARGETS fencepost)
add_subdirectory(package)
