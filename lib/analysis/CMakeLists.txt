file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(analysis STATIC ${sources})
target_link_libraries(analysis PUBLIC tracefmt)
