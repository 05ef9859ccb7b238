#include "lib/text/safe.h"

#include "tracefmt/support/memory.h"

#include <iconv.h>
#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdint.h>

#define REPLACEMENT "\xef\xbf\xbd"

enum destination { TO_JSON, TO_TERMINAL, TO_HTML };

/* The length of the character at `text`, or 0 if none starts there. */
static size_t decode(const char *text, uint32_t *code)
{
    static _Thread_local iconv_t decoder;
    *code = (unsigned char)*text;
    if (*code < 0x80)
        return 1;
    if (!decoder)
        decoder = iconv_open("WCHAR_T", "UTF-8");
    char *from = (char *)text, *to = (char *)code;
    size_t from_left = strnlen(text, 4), to_left = sizeof *code;
    iconv(decoder, &from, &from_left, &to, &to_left);
    return to_left || *code > 0x10ffff ? 0 : (size_t)(from - text);
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool is_markup(uint32_t code)
{
    return code == '<' || code == '>' || code == '&' || code == '"' || code == '\'';
}

static void put(FILE *out, const char *text, enum destination destination)
{
    const char *pending = text;
    while (*text) {
        uint32_t code;
        size_t length = decode(text, &code);
        bool control = destination != TO_JSON && is_control(code);
        if (length && !control && !(destination == TO_HTML && is_markup(code))) {
            text += length;
            continue;
        }
        fwrite(pending, 1, (size_t)(text - pending), out);
        if (!length)
            fputs(REPLACEMENT, out);
        else if (control)
            fprintf(out, code < 0x100 ? "\\x%02x" : "\\u%04x", code);
        else
            fprintf(out, "&#%u;", code);
        text += FP_MAX(length, 1);
        pending = text;
    }
    fputs(pending, out);
}

static char *copy_for(const char *text, enum destination destination)
{
    const char *unusual = text;
    while (*unusual >= ' ' && *unusual <= '~')
        unusual++;
    if (!*unusual)
        return fp_copy_string(text);
    struct fp_builder copy;
    put(fp_builder_open(&copy), text, destination);
    return fp_builder_close(&copy);
}

FILE *fp_builder_open(struct fp_builder *builder)
{
    builder->file = open_memstream(&builder->text, &builder->size);
    if (!builder->file)
        fp_out_of_memory();
    return builder->file;
}

char *fp_builder_close(struct fp_builder *builder)
{
    if (ferror(builder->file) || fclose(builder->file) != 0 || !builder->text)
        fp_out_of_memory();
    return builder->text;
}

char *fp_valid_utf8(const char *text)
{
    return copy_for(text, TO_JSON);
}

char *fp_terminal_text(const char *text)
{
    return copy_for(text, TO_TERMINAL);
}

void fp_put_terminal(FILE *out, const char *text)
{
    put(out, text, TO_TERMINAL);
}

void fp_put_html(FILE *out, const char *text)
{
    put(out, text, TO_HTML);
}

char *fp_demangle(const char *symbol)
{
    char *name = cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
    return name ? name : fp_copy_string(symbol);
}
