add_executable(rewrite rewrite.c)
target_link_libraries(rewrite PRIVATE rewriter)
