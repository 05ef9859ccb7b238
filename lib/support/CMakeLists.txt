file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(support STATIC ${sources})
target_link_libraries(support PUBLIC Threads::Threads)
target_compile_definitions(support PUBLIC $<$<BOOL:${FENCEPOST_TESTS}>:FP_ASSERTIONS>)
# free() must know the blocks that lie in files: see spill.h.
target_link_options(support PUBLIC LINKER:--wrap=free LINKER:--undefined=__wrap_free)
