#include "lib/tracer/preload/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char no_memory[] = "there was no memory left";

char *fp_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? no_memory : text;
}

void fp_text_free(char *text)
{
    if (text != no_memory)
        free(text);
}
