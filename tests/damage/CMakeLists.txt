add_library(forge STATIC forge.c)
target_link_libraries(forge PUBLIC tracefmt)
add_executable(hostile hostile.c)
target_link_libraries(hostile PRIVATE forge)

fencepost_c_test(every_byte SOURCES every_byte.c LIBRARIES random_runs analysis)
fencepost_pytest(damage)
