#include "lib/support/error.h"

#include <stdarg.h>
#include <stdio.h>

bool fp_fail(struct fp_error *err, const char *format, ...)
{
    struct fp_error made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.message, sizeof made.message, format, arguments);
    va_end(arguments);
    *err = made;
    return false;
}
