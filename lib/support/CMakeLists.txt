file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(support STATIC ${sources})
target_link_libraries(support PUBLIC Threads::Threads)
target_compile_definitions(support PUBLIC $<$<BOOL:${FENCEPOST_TESTS}>:FP_ASSERTIONS>)
