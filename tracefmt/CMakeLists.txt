file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tracefmt STATIC ${sources})
target_link_libraries(tracefmt PUBLIC support ${ZSTD_LIBRARY})
