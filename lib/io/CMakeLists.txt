fencepost_find_library(ARCHIVE_LIBRARY archive)
fencepost_find_library(LZMA_LIBRARY lzma)
fencepost_find_library(ZLIB_LIBRARY z)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(io STATIC ${sources})
target_link_libraries(io PUBLIC support PRIVATE ${ARCHIVE_LIBRARY} ${LZMA_LIBRARY} ${ZLIB_LIBRARY} ${ZSTD_LIBRARY})
