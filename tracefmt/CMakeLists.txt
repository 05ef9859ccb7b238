file(GLOB sources CONFIGURE_DEPENDS *.c support/*.c)
add_library(tracefmt STATIC ${sources})
target_link_libraries(tracefmt PUBLIC ${ZSTD_LIBRARY} Threads::Threads)
