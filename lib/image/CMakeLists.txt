fencepost_find_library(LZ4_LIBRARY lz4)
fencepost_find_library(DW_LIBRARY dw)
fencepost_find_library(ELF_LIBRARY elf)
fencepost_find_library(ZLIB_LIBRARY z)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(image STATIC ${sources})
target_link_libraries(image PUBLIC support PRIVATE text ${DW_LIBRARY} ${ELF_LIBRARY} ${LZ4_LIBRARY} ${ZLIB_LIBRARY} ${ZSTD_LIBRARY})
