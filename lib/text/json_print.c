/* cJSON's own printer holds the whole text, stops at 2 GB, lets invalid UTF-8 through, and checks each number by
 * parsing it back. This one streams. */
#include "lib/support/memory.h"
#include "lib/text/json.h"
#include "lib/text/safe.h"

#include <math.h>

struct printer {
    FILE *out;
    size_t used;
    char buffer[1 << 15];
};

static void flush(struct printer *printer)
{
    fwrite(printer->buffer, 1, printer->used, printer->out);
    printer->used = 0;
}

static void put_char(struct printer *printer, char c)
{
    if (printer->used == sizeof printer->buffer)
        flush(printer);
    printer->buffer[printer->used++] = c;
}

static void put_text(struct printer *printer, const char *text)
{
    while (*text)
        put_char(printer, *text++);
}

/* Controls that JSON would allow are escaped too: it may be printed on a terminal. */
static void put_escaped(struct printer *printer, const char *text)
{
    char *valid = fp_valid_utf8(text), escape[8];
    for (const unsigned char *at = (const unsigned char *)valid; *at; at++) {
        bool upper_control = at[0] == 0xc2 && at[1] < 0xa0;
        if (*at < ' ' || *at == 0x7f || upper_control) {
            at += upper_control;
            snprintf(escape, sizeof escape, "\\u%04x", *at);
            put_text(printer, escape);
            continue;
        }
        if (*at == '"' || *at == '\\')
            put_char(printer, '\\');
        put_char(printer, (char)*at);
    }
    free(valid);
}

static void put_string(struct printer *printer, const char *text)
{
    put_char(printer, '"');
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        put_char(printer, *text++);
    if (*text)
        put_escaped(printer, text);
    put_char(printer, '"');
}

static void put_number(struct printer *printer, double number)
{
    char digits[32], *first = digits + sizeof digits - 1;
    if (number >= 0 && number < 0x1p64 && number == (double)(uint64_t)number) {
        *first = 0;
        for (uint64_t left = (uint64_t)number; left || !*first; left /= 10)
            *--first = (char)('0' + left % 10);
    } else {
        snprintf(first = digits, sizeof digits, isfinite(number) ? "%.15g" : "null", number);
    }
    put_text(printer, first);
}

static bool fits_one_line(const cJSON *container)
{
    FP_JSON_EACH (item, container)
        if (item->child)
            return false;
    return true;
}

static void put_break(struct printer *printer, unsigned depth)
{
    put_char(printer, '\n');
    while (depth--)
        put_char(printer, '\t');
}

/* cJSON's parser bounds the depth. */
static void put_value(struct printer *printer, const cJSON *value, unsigned depth) // NOLINT(misc-no-recursion)
{
    bool object = value->type & cJSON_Object;
    if (value->type & cJSON_String) {
        put_string(printer, value->valuestring);
    } else if (value->type & cJSON_Number) {
        put_number(printer, value->valuedouble);
    } else if (object || value->type & cJSON_Array) {
        bool one_line = fits_one_line(value);
        put_char(printer, object ? '{' : '[');
        FP_JSON_EACH (item, value) {
            if (!one_line)
                put_break(printer, depth + 1);
            if (object) {
                put_string(printer, item->string);
                put_text(printer, ": ");
            }
            put_value(printer, item, depth + 1);
            put_text(printer, !item->next ? "" : one_line ? ", " : ",");
        }
        if (!one_line)
            put_break(printer, depth);
        put_char(printer, object ? '}' : ']');
    } else if (value->type & cJSON_Raw) {
        put_text(printer, value->valuestring);
    } else {
        put_text(printer, value->type & cJSON_True ? "true" : value->type & cJSON_False ? "false" : "null");
    }
}

void fp_json_print(FILE *out, const cJSON *document)
{
    struct printer printer;
    printer.out = out;
    printer.used = 0;
    put_value(&printer, document, 0);
    put_char(&printer, '\n');
    flush(&printer);
}
