file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(input STATIC ${sources})
target_link_libraries(input PUBLIC io tracefmt PRIVATE text ${ZSTD_LIBRARY})
