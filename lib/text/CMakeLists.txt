fencepost_find_library(IBERTY_LIBRARY iberty)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(text STATIC ${sources})
target_link_libraries(text PUBLIC tracefmt ${CJSON_LIBRARY} PRIVATE ${IBERTY_LIBRARY})
