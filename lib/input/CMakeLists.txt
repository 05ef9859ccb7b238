fencepost_find_library(ARCHIVE_LIBRARY archive)
fencepost_find_library(LZMA_LIBRARY lzma)
fencepost_find_library(ZLIB_LIBRARY z)

file(GLOB sources CONFIGURE_DEPENDS *.c jsonl/*.c accelsim/*.c)
add_library(input STATIC ${sources})
target_link_libraries(input PUBLIC tracefmt PRIVATE text ${ARCHIVE_LIBRARY} ${LZMA_LIBRARY} ${ZLIB_LIBRARY} ${ZSTD_LIBRARY})
