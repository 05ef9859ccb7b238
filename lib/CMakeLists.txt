# Each folder with a CMakeLists.txt is one library, or the tracer.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
# The emulator comes last, as it changes how the libraries that it links are compiled.
list(FILTER parts EXCLUDE REGEX /emulator/CMakeLists.txt$)
list(APPEND parts ${CMAKE_CURRENT_SOURCE_DIR}/emulator/CMakeLists.txt)
foreach(part ${parts})
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
