/* Messages, made without ending the program when memory runs out. */
#ifndef FP_LIB_TRACER_PRELOAD_TEXT_H
#define FP_LIB_TRACER_PRELOAD_TEXT_H

/* Never NULL: without memory it is a text that says so. End it with fp_text_free. */
char *fp_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
void fp_text_free(char *text);

#endif
