/* The questions in body.h about one statement. */
#include "lib/ptx/body.h"

const struct fp_token *fp_first_token(const struct fp_body *body, struct fp_span span)
{
    static const struct fp_token none = {.at = ""};
    return span.first < span.end ? &body->tokens.at[span.first] : &none;
}

struct fp_span fp_element_of(const struct fp_body *body, struct fp_span operand, unsigned index)
{
    if (!fp_token_is(fp_first_token(body, operand), "{"))
        return index ? (struct fp_span){0, 0} : operand;
    for (uint32_t first = operand.first + 1, i = first; i < operand.end; i++)
        if (fp_token_among(&body->tokens.at[i], ", }")) {
            if (index-- == 0)
                return (struct fp_span){first, i};
            first = i + 1;
        }
    return (struct fp_span){0, 0};
}

struct fp_token fp_opcode_part(const struct fp_body *body, const struct fp_statement *statement, unsigned index)
{
    struct fp_token rest = *fp_first_token(body, statement->tokens), part = fp_take_opcode_part(&rest);
    while (index-- && part.size)
        part = fp_take_opcode_part(&rest);
    return part;
}

bool fp_opcode_among(const struct fp_body *body, const struct fp_statement *statement, const char *list)
{
    struct fp_token head = fp_opcode_part(body, statement, 0);
    return statement->kind == FP_INSTRUCTION && fp_token_among(&head, list);
}

bool fp_has_modifier(const struct fp_body *body, const struct fp_statement *statement, const char *list)
{
    struct fp_token rest = *fp_first_token(body, statement->tokens);
    fp_take_opcode_part(&rest);
    for (struct fp_token part; (part = fp_take_opcode_part(&rest)).size;)
        if (fp_token_among(&part, list))
            return true;
    return false;
}

const struct fp_token *fp_callee(const struct fp_body *body, const struct fp_statement *statement)
{
    if (statement->opcode.row->rule != FP_RULE_call)
        return NULL;
    bool has_result = fp_token_is(fp_first_token(body, fp_operand_of(body, statement, 0)), "(");
    return fp_first_token(body, fp_operand_of(body, statement, has_result));
}

const struct fp_token *fp_pragma_text(const struct fp_body *body, const struct fp_statement *statement)
{
    if (statement->kind != FP_DIRECTIVE || !fp_token_is(fp_first_token(body, statement->tokens), ".pragma"))
        return NULL;
    return fp_first_token(body, (struct fp_span){statement->tokens.first + 1, statement->tokens.end});
}
