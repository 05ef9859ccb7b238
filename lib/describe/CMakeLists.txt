file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(describe STATIC ${sources})
target_link_libraries(describe PUBLIC report)
