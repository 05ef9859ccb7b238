#include "lib/ptx/lexer.h"

#include <stdlib.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool continues_word(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        while (*at && (unsigned char)*at <= ' ')
            at++;
        if (at[0] == '#' || (at[0] == '/' && at[1] == '/')) {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/');)
                at++;
            at += *at ? 2 : 0;
        } else {
            return at;
        }
    }
}

static const char *skip_word(const char *at)
{
    while (continues_word(*at))
        at++;
    return at;
}

static const char *skip_dotted_part(const char *at)
{
    at = skip_word(at + 1);
    while (at[0] == ':' && at[1] == ':' && continues_word(at[2]))
        at = skip_word(at + 2);
    return at;
}

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return at + (*at == '"');
}

struct fp_token fp_next_token(const char **next)
{
    const char *start = skip_blanks(*next), *end = start;
    enum fp_token_kind kind = FP_TOKEN_END;
    if (continues_word(*start) || (*start == '%' && continues_word(start[1]))) {
        kind = is_digit(*start) ? FP_TOKEN_NUMBER : FP_TOKEN_WORD;
        end = skip_word(start + 1);
        while (end[0] == '.' && continues_word(end[1]))
            end = skip_dotted_part(end);
    } else if (*start == '.' && continues_word(start[1])) {
        kind = FP_TOKEN_DIRECTIVE;
        end = skip_dotted_part(start);
    } else if (*start == '"') {
        kind = FP_TOKEN_STRING;
        end = skip_string(start);
    } else if (*start) {
        kind = FP_TOKEN_MARK;
        end++;
    }
    *next = end;
    return (struct fp_token){.at = start, .size = (uint32_t)(end - start), .kind = kind};
}

bool fp_token_among(const struct fp_token *token, const char *list)
{
    for (const char *end; *list; list = end + (*end == ' ')) {
        end = strchrnul(list, ' ');
        if ((size_t)(end - list) == token->size && memcmp(list, token->at, token->size) == 0)
            return true;
    }
    return false;
}

uint64_t fp_token_number(const struct fp_token *token)
{
    if (token->kind != FP_TOKEN_NUMBER)
        return 0;
    bool binary = fp_token_starts(token, "0b") || fp_token_starts(token, "0B");
    return strtoull(token->at + (binary ? 2 : 0), NULL, binary ? 2 : 0);
}

unsigned fp_type_bits(const struct fp_token *token)
{
    static const char *const by_width[] = {"b8 u8 s8", "b16 u16 s16 f16 bf16", "b32 u32 s32 f32 f16x2 bf16x2",
                                           "b64 u64 s64 f64", "b128"};
    bool dotted = token->kind == FP_TOKEN_DIRECTIVE;
    struct fp_token name = {.at = token->at + dotted, .size = token->size - dotted};
    for (unsigned i = 0; i < sizeof by_width / sizeof *by_width; i++)
        if (fp_token_among(&name, by_width[i]))
            return 8U << i;
    return 0;
}
