/* Builds a text file, such as a style sheet, into the program. */
#ifndef FP_LIB_RENDER_EMBED_H
#define FP_LIB_RENDER_EMBED_H

/* Defines the string `symbol` with the content of the file at `path`, which starts from the top of the repository. */
#define FP_EMBED(symbol, path)                         \
    __asm__(".pushsection .rodata\n" #symbol ":\n"     \
            ".incbin \"" FP_SOURCE_DIR "/" path "\"\n" \
            ".byte 0\n"                                \
            ".popsection\n");                          \
    extern const char(symbol)[] __attribute__((visibility("hidden")))

#endif
