#include "lib/support/error.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 3, 0))) static void set_error(struct fp_error *err, enum fp_error_kind kind,
                                                            const char *format, va_list arguments)
{
    struct fp_error made;
    made.kind = kind;
    vsnprintf(made.message, sizeof made.message, format, arguments);
    *err = made;
}

bool fp_fail(struct fp_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(err, FP_BAD_INPUT, format, arguments);
    va_end(arguments);
    return false;
}

bool fp_fail_use(struct fp_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(err, FP_BAD_USE, format, arguments);
    va_end(arguments);
    return false;
}
