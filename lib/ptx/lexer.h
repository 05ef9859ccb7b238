/* Cuts PTX text into tokens. */
#ifndef FP_LIB_PTX_LEXER_H
#define FP_LIB_PTX_LEXER_H
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum fp_token_kind {
    FP_TOKEN_END,
    FP_TOKEN_WORD,      /* a name or an opcode, with any dotted parts: %tid.x, ld.shared::cta.u32 */
    FP_TOKEN_DIRECTIVE, /* a dot and one part */
    FP_TOKEN_NUMBER,
    FP_TOKEN_STRING, /* with its quotes */
    FP_TOKEN_MARK,   /* any other character */
};

struct fp_token {
    const char *at;
    uint32_t size;
    uint32_t kind : 3;
    uint32_t local : 29; /* in a parsed body: 1 + the index of the register, variable or label that it names */
};

/* For "%.*s". */
#define FP_TOKEN_TEXT(token) (int)(token)->size, (token)->at

/* Reads from a NUL-terminated text, and moves *next past the token. At the end it stays there. */
struct fp_token fp_next_token(const char **next);

static inline struct fp_token fp_peek_token(const char *next)
{
    return fp_next_token(&next);
}

static inline bool fp_token_is(const struct fp_token *token, const char *text)
{
    return token->size == strlen(text) && memcmp(token->at, text, token->size) == 0;
}

static inline bool fp_token_starts(const struct fp_token *token, const char *prefix)
{
    return token->size >= strlen(prefix) && memcmp(token->at, prefix, strlen(prefix)) == 0;
}

/* Whether it is one of the words in `list`, which single spaces separate. */
bool fp_token_among(const struct fp_token *token, const char *list);
/* 0 if it is no integer. */
uint64_t fp_token_number(const struct fp_token *token);
/* The width of a type such as .u32, bf16 or .f16x2. 0 if it is none. */
unsigned fp_type_bits(const struct fp_token *token);

#endif
