add_subdirectory(engine)
include(libraries.cmake)

# What the command needs of the emulator. Building it builds the rest.
add_library(gpus STATIC gpus.c)

file(GLOB sources CONFIGURE_DEPENDS driver/*.c)
add_library(emulator_driver OBJECT ${sources} gpus.c)
fencepost_loaded_code(emulator_driver)
foreach(library engine image text support)
  fencepost_for_programs(${library} usable_${library})
endforeach()
# The archives of libdw and libelf that `image` links cannot be part of a shared library.
target_sources(emulator_driver INTERFACE $<TARGET_OBJECTS:${usable_image}>)
target_link_libraries(emulator_driver PUBLIC ${usable_engine} ${usable_text} dw elf lz4 zstd ${CMAKE_DL_LIBS})
add_library(emulator_cuda SHARED)
target_link_libraries(emulator_cuda PRIVATE emulator_driver)
fencepost_stand_in(emulator_cuda libcuda.so.1)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.c)
add_library(emulator_runtime OBJECT ${sources})
fencepost_loaded_code(emulator_runtime)
target_link_libraries(emulator_runtime PUBLIC ${usable_support})
file(GLOB sources CONFIGURE_DEPENDS runtime/versioned/*.c)
foreach(version 12090 13000)
  string(SUBSTRING ${version} 0 2 major)
  add_library(emulator_cudart${major} SHARED ${sources})
  target_compile_definitions(emulator_cudart${major} PRIVATE FP_RUNTIME_VERSION=${version})
  target_link_libraries(emulator_cudart${major} PRIVATE emulator_runtime emulator_cuda)
  # Programs ask for each function with the library's name as its version.
  target_link_options(emulator_cudart${major} PRIVATE LINKER:--default-symver)
  fencepost_stand_in(emulator_cudart${major} libcudart.so.${major})
endforeach()

# The host code of the first example, for fixtures/demo.
add_executable(sum ${PROJECT_SOURCE_DIR}/fixtures/tutorial/launch.c)
set_target_properties(sum PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
fencepost_driver_program(sum)

add_library(emulator_loader MODULE loader/loader.c)
target_link_libraries(emulator_loader PRIVATE ${CMAKE_DL_LIBS})
fencepost_stand_in(emulator_loader libfencepost-loader.so)
