/* How library code fails: it returns false and leaves a message for the command to print. */
#ifndef FP_LIB_SUPPORT_ERROR_H
#define FP_LIB_SUPPORT_ERROR_H
#include <stdbool.h>

struct fp_error {
    char message[1024];
};

/* Sets the message and returns false. An argument may be err->message itself, to put a place before a cause. */
bool fp_fail(struct fp_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
