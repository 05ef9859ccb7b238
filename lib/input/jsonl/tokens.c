#include "lib/input/jsonl/tokens.h"

const char *fp_json_literal(const char *at, const char *literal)
{
    size_t length = strlen(literal);
    return strncmp(at, literal, length) == 0 ? fp_skip_blanks(at + length) : NULL;
}

/* `at` follows a backslash. Only the value of a \u escape matters to any caller. */
static const char *scan_escape(const char *at, unsigned *code)
{
    *code = '?';
    if (*at != 'u')
        return *at && strchr("\"\\/bfnrt", *at) ? at + 1 : NULL;
    *code = 0;
    for (int i = 1; i <= 4; i++) {
        unsigned digit = fp_hex_digits[(unsigned char)at[i]];
        if (!digit)
            return NULL;
        *code = *code * 16 + digit - 1;
    }
    return at + 5;
}

const char *fp_json_word(const char *at, char word[FP_JSON_WORD])
{
    if (*at++ != '"')
        return NULL;
    size_t length = 0;
    bool usable = true;
    while (*at != '"') {
        unsigned code = (unsigned char)*at++;
        if (code < ' ' || (code == '\\' && !(at = scan_escape(at, &code))))
            return NULL;
        usable &= code >= ' ' && code < 0x7f && length < FP_JSON_WORD - 1;
        if (usable)
            word[length++] = (char)code;
    }
    word[length] = '\0';
    if (!usable)
        memcpy(word, "?", 2);
    return fp_skip_blanks(at + 1);
}

static const char *skip_digits(const char *at)
{
    if (!fp_is_digit(*at))
        return NULL;
    while (fp_is_digit(*at))
        at++;
    return at;
}

static const char *skip_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : skip_digits(at);
    if (at && *at == '.')
        at = skip_digits(at + 1);
    if (at && (*at | 0x20) == 'e')
        at = skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *skip_members(const char *at, char closer, unsigned depth)
{
    char key[FP_JSON_WORD];
    if (*at == closer)
        return fp_json_mark(at, closer);
    while (at) {
        if (closer == '}')
            at = fp_json_mark(fp_json_word(at, key), ':');
        at = at ? fp_json_skip(at, depth) : NULL;
        if (at && *at == closer)
            return fp_json_mark(at, closer);
        at = fp_json_mark(at, ',');
    }
    return NULL;
}

const char *fp_json_skip(const char *at, unsigned depth)
{
    char word[FP_JSON_WORD];
    switch (*at) {
    case '{':
    case '[':
        return depth ? skip_members(fp_skip_blanks(at + 1), *at == '{' ? '}' : ']', depth - 1) : NULL;
    case '"':
        return fp_json_word(at, word);
    case 't':
        return fp_json_literal(at, "true");
    case 'f':
        return fp_json_literal(at, "false");
    case 'n':
        return fp_json_literal(at, "null");
    default:
        at = skip_number(at);
        return at ? fp_skip_blanks(at) : NULL;
    }
}

const char *fp_json_integer(const char *at, uint64_t *magnitude, bool *negative)
{
    if (*at == '"') {
        char word[FP_JSON_WORD];
        if (!(at = fp_json_word(at, word)))
            return NULL;
        *negative = word[0] == '-';
        const char *end = fp_scan_integer(word + *negative, magnitude);
        return end && !*end ? at : NULL;
    }
    const char *end = skip_number(at);
    if (!end)
        return NULL;
    *negative = *at == '-';
    if (fp_scan_decimal(at + *negative, magnitude) != end) {
        /* Spelled with a fraction or an exponent, so it has been through a double and is exact only below 2^53. */
        double value = strtod(at + *negative, NULL);
        if (value >= 0x1p53 || value != (double)(uint64_t)value)
            return NULL;
        *magnitude = (uint64_t)value;
    }
    return fp_skip_blanks(end);
}
