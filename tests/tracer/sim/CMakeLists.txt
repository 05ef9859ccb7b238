# A driver and a runtime for programs to load in place of NVIDIA's. Those programs are built without sanitizers.
set(borrowed
    lib/ptx/lexer.c lib/ptx/program.c lib/ptx/paths.c lib/ptx/body.c lib/ptx/locs.c
    lib/ptx/statement.c lib/ptx/instructions.c lib/ptx/tensor_map.c lib/ptx/tensor_box.c tracefmt/site.c tracefmt/ops.c
    lib/ptx/opcode.c lib/image/fatbin.c lib/image/cubin.c lib/text/safe.c tracefmt/event.c
    lib/support/error.c lib/support/map.c lib/support/memory.c lib/support/attempt.c lib/support/limit.c
    lib/support/spill.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(sim_borrowed OBJECT ${borrowed})
set_target_properties(sim_borrowed PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)

add_library(sim_driver SHARED arithmetic.c copies.c decode.c device.c graphs.c kernels.c memory.c operands.c schedule.c)
add_library(sim_runtime SHARED runtime.c)
set_target_properties(sim_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_compile_options(sim_borrowed PRIVATE -fno-sanitize=all)
foreach(library sim_driver sim_runtime)
  target_include_directories(${library} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${library} PRIVATE -fno-sanitize=all -fno-semantic-interposition)
  target_link_options(${library} PRIVATE -fno-sanitize=all -Wl,-Bsymbolic -Wl,--no-undefined -Wl,--as-needed -Wl,--wrap=free)
  target_link_libraries(${library} PRIVATE sim_borrowed dw elf lz4 zstd ${IBERTY_LIBRARY} m Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
