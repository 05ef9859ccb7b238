/* How library code fails: it returns false and leaves a message for the command to print. Our own bugs are not errors:
 * see assert.h. */
#ifndef FP_LIB_SUPPORT_ERROR_H
#define FP_LIB_SUPPORT_ERROR_H
#include <stdbool.h>

enum fp_error_kind {
    FP_BAD_INPUT, /* a file is missing, damaged or cannot be written: the message names it */
    FP_BAD_USE,   /* the options or arguments ask for something that cannot be: the command's help applies */
};

struct fp_error {
    char message[1024];
    enum fp_error_kind kind;
};

/* Each sets the kind and the message, and returns false. An argument may be err->message itself, to put a place before
 * a cause. */
bool fp_fail(struct fp_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool fp_fail_use(struct fp_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
