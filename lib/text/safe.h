/* Text from a trace, a report or a source file may hold any bytes. These keep it text wherever it is shown. */
#ifndef FP_LIB_TEXT_SAFE_H
#define FP_LIB_TEXT_SAFE_H
#include <stdio.h>

/* A copy, for the caller to free, with U+FFFD for each byte that is not part of a UTF-8 character. */
char *fp_valid_utf8(const char *text);

/* Control characters, line breaks among them, and those that reorder text come out as \x1b or \u202e. */
void fp_put_terminal(FILE *out, const char *text);
/* The same, as a copy for the caller to free. */
char *fp_terminal_text(const char *text);
/* The same, with markup escaped too: for an element's content or a quoted attribute. */
void fp_put_html(FILE *out, const char *text);

/* Builds a string by printing to a FILE. */
struct fp_builder {
    FILE *file;
    char *text;
    size_t size;
};

FILE *fp_builder_open(struct fp_builder *builder);
/* The caller frees the result. */
char *fp_builder_close(struct fp_builder *builder);

/* A C++ symbol as it was declared, with its parameters; any other name, or a huge one, unchanged. The caller frees it.
 */
char *fp_demangle(const char *symbol);

#endif
