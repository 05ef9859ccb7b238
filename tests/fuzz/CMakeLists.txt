# fencepost_fuzzer(NAME target...) builds the harness NAME.c against those libraries. Under tests/fuzz/run it is linked
# with libFuzzer. In any other build it is a test that replays corpus/NAME.
function(fencepost_fuzzer name)
  if(FENCEPOST_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN} -fsanitize=fuzzer)
  else()
    file(GLOB inputs CONFIGURE_DEPENDS corpus/${name}/*)
    fencepost_c_test(fuzz_${name} SOURCES ${name}.c replay.c LIBRARIES ${ARGN} ARGS ${inputs})
  endif()
endfunction()

fencepost_fuzzer(suppressions report)

add_library(read_trace STATIC read_trace.c)
target_link_libraries(read_trace PUBLIC analysis render stats input)
fencepost_fuzzer(fpt read_trace forge)
fencepost_fuzzer(records read_trace random_runs)
fencepost_fuzzer(jsonl input render stats)
fencepost_fuzzer(accelsim input render stats)
fencepost_fuzzer(ptx rewriter)
fencepost_fuzzer(fatbin rewriter)
fencepost_fuzzer(engine engine)
