/* JSON's tokens within one line. Each function takes where a token starts and returns where the next one does, past
 * any white space, or NULL if the token is not there. None moves past the line's newline. */
#ifndef FP_LIB_INPUT_JSONL_TOKENS_H
#define FP_LIB_INPUT_JSONL_TOKENS_H
#include "lib/io/digits.h"
#include "lib/io/lines.h"

enum { FP_MAX_JSON_DEPTH = 64, FP_JSON_WORD = 80 };

static inline const char *fp_json_mark(const char *at, char mark)
{
    return at && *at == mark ? fp_skip_blanks(at + 1) : NULL;
}

const char *fp_json_literal(const char *at, const char *literal);
/* A string. `word` gets its text if that is short and ASCII, as keys and numbers are, and otherwise "?". */
const char *fp_json_word(const char *at, char word[FP_JSON_WORD]);
/* Any value that nests at most `depth` deep. */
const char *fp_json_skip(const char *at, unsigned depth);
/* An integer of up to 64 bits and a sign: a number in any spelling, or a string in decimal or with 0x. */
const char *fp_json_integer(const char *at, uint64_t *magnitude, bool *negative);

static inline const char *fp_json_unsigned(const char *at, uint64_t *value)
{
    const char *end;
    if (*at == '"') {
        end = fp_scan_integer(at + 1, value);
        if (end && *end == '"')
            return fp_skip_blanks(end + 1);
    } else {
        end = fp_scan_decimal(at, value);
        if (end && *end == ',' && (*at != '0' || end == at + 1))
            return end;
    }
    bool negative;
    end = fp_json_integer(at, value, &negative);
    return end && (!negative || !*value) ? end : NULL;
}

#endif
