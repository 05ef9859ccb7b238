/* The questions in body.h about one statement. */
#include "lib/ptx/body.h"

const struct fp_token *fp_first_token(const struct fp_body *body, struct fp_span span)
{
    static const struct fp_token none = {.at = ""};
    return span.first < span.end ? &body->tokens.at[span.first] : &none;
}

static struct fp_token next_part(const char **at, const char *end)
{
    while (*at < end && (**at == '.' || (unsigned char)**at <= ' '))
        ++*at;
    const char *start = *at;
    while (*at < end && **at != '.' && (unsigned char)**at > ' ')
        ++*at;
    return (struct fp_token){.at = start, .size = (uint32_t)(*at - start), .kind = FP_TOKEN_WORD};
}

struct fp_token fp_opcode_part(const struct fp_body *body, const struct fp_statement *statement, unsigned index)
{
    const struct fp_token *opcode = fp_first_token(body, statement->tokens);
    const char *at = opcode->at, *end = at + opcode->size;
    struct fp_token part = next_part(&at, end);
    while (index-- && part.size)
        part = next_part(&at, end);
    return part;
}

bool fp_opcode_among(const struct fp_body *body, const struct fp_statement *statement, const char *list)
{
    struct fp_token head = fp_opcode_part(body, statement, 0);
    return statement->kind == FP_INSTRUCTION && fp_token_among(&head, list);
}

bool fp_has_modifier(const struct fp_body *body, const struct fp_statement *statement, const char *list)
{
    const struct fp_token *opcode = fp_first_token(body, statement->tokens);
    const char *at = opcode->at, *end = at + opcode->size;
    next_part(&at, end);
    for (struct fp_token part; (part = next_part(&at, end)).size;)
        if (fp_token_among(&part, list))
            return true;
    return false;
}

const struct fp_token *fp_callee(const struct fp_body *body, const struct fp_statement *statement)
{
    if (!fp_opcode_among(body, statement, "call"))
        return NULL;
    bool has_result = fp_token_is(fp_first_token(body, fp_operand_of(body, statement, 0)), "(");
    return fp_first_token(body, fp_operand_of(body, statement, has_result));
}
