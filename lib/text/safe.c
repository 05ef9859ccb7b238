#include "lib/text/safe.h"

#include "lib/support/memory.h"

#include <iconv.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#define REPLACEMENT "\xef\xbf\xbd"

enum { LONGEST_SYMBOL = 8192, LONGEST_NAME = 65536 };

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

struct demangling {
    char name[LONGEST_NAME];
    size_t length;
    jmp_buf too_long;
};

/* Back-references let a short symbol stand for a name of any length. This demangler holds no memory to release. */
static void append_piece(const char *piece, size_t length, void *context)
{
    struct demangling *demangling = context;
    if (length >= LONGEST_NAME - demangling->length)
        longjmp(demangling->too_long, 1);
    memcpy(demangling->name + demangling->length, piece, length);
    demangling->length += length;
}

char *fp_demangle(const char *symbol)
{
    struct demangling demangling;
    demangling.length = 0;
    if (setjmp(demangling.too_long))
        return fp_copy_string(symbol);
    /* The demangler's own limit stops at 1,024 characters, which template libraries pass. */
    if (strlen(symbol) > LONGEST_SYMBOL ||
        !cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append_piece, &demangling))
        return fp_copy_string(symbol);
    demangling.name[demangling.length] = 0;
    return fp_copy_string(demangling.name);
}
