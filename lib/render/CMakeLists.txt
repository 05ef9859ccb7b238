file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(render STATIC ${sources})
target_link_libraries(render PUBLIC describe PRIVATE input stats)
