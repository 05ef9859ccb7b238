# Results must not depend on the processor, so nothing is fused. The other options let loops over lanes become vectors.
set(exact_math -ffp-contract=off -frounding-math -fno-math-errno -fno-trapping-math)

file(GLOB sources CONFIGURE_DEPENDS *.c code/*.c compile/*.c decode/*.c instructions/*.c instructions/*/*.c run/*.c vector/*.c)
add_library(engine STATIC ${sources})
target_compile_options(engine PRIVATE ${exact_math})
target_link_libraries(engine PUBLIC ptx PRIVATE m)

# The commonest handlers are compiled once for each level of vector instructions; vector/levels.c picks one.
file(GLOB sources CONFIGURE_DEPENDS vector/level/*.c)
function(fencepost_vector_level level)
  add_library(engine_${level} OBJECT ${sources})
  target_compile_definitions(engine_${level} PRIVATE FP_LEVEL=${level})
  target_compile_options(engine_${level} PRIVATE ${exact_math} $<$<CONFIG:Release>:-O3> ${ARGN})
  target_link_libraries(engine PRIVATE engine_${level})
endfunction()

fencepost_vector_level(baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(avx2 -mavx2 -mfma -mbmi -mbmi2)
  fencepost_vector_level(avx2 ${avx2})
  fencepost_vector_level(avx512 ${avx2} -mavx512f -mavx512vl -mavx512bw -mavx512dq -mavx512cd -mprefer-vector-width=512)
  # The linter needs each file only once.
  set_target_properties(engine_baseline engine_avx2 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
