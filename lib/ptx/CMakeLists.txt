file(GLOB sources CONFIGURE_DEPENDS *.c rules/*.c)
add_library(ptx STATIC ${sources})
target_link_libraries(ptx PUBLIC tracefmt)
