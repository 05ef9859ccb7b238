file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(support STATIC ${sources})
target_link_libraries(support PUBLIC Threads::Threads)
