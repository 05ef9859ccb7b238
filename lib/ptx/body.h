/* One function, parsed: its statements, with every name that it declares resolved. */
#ifndef FP_LIB_PTX_BODY_H
#define FP_LIB_PTX_BODY_H
#include "lib/ptx/locs.h"
#include "lib/ptx/opcode.h"
#include "lib/ptx/program.h"

/* Tokens of a body, from `first` up to `end`. */
struct fp_span {
    uint32_t first, end;
};

enum fp_statement_kind { FP_INSTRUCTION, FP_LABEL, FP_DIRECTIVE, FP_OPEN_BRACE, FP_CLOSE_BRACE };

struct fp_statement {
    enum fp_statement_kind kind;
    struct fp_span tokens; /* without the guard and the semicolon; an instruction's first is its opcode */
    struct fp_span guard;  /* after the @: a predicate, perhaps with a ! before it. Empty if there is none. */
    uint32_t first_operand, operand_count;
    uint32_t scope, place;
    bool polls, in_loop; /* see polls.h */
    struct fp_ptx_opcode opcode;
};

enum fp_local_kind {
    FP_LOCAL_REGISTER,
    FP_LOCAL_PARAMETER,
    FP_LOCAL_PRIVATE, /* .local */
    FP_LOCAL_SHARED,
    FP_LOCAL_STATIC, /* .global or .const */
    FP_LOCAL_LABEL,
};

struct fp_local {
    enum fp_local_kind kind;
    uint32_t bits;             /* of a register, or of one element; 1 for a predicate */
    uint32_t bytes, alignment; /* of a variable */
    uint32_t statement;        /* of a label; otherwise the last instruction that has it first among its operands */
    uint32_t mentions;         /* in instructions */
    uint32_t writes;           /* of those, in a first operand that is no address */
};

struct fp_scope_entry {
    uint32_t outer, statement;
};

struct fp_body {
    const struct fp_symbol *function;
    FP_VEC(struct fp_token) tokens;
    /* The header, in pieces: up to the name, inside the parentheses after it, and from there to the body. */
    struct fp_span result, parameters, attributes;
    FP_VEC(uint32_t) parameter_locals;
    FP_VEC(struct fp_statement) statements; /* without the outermost braces */
    FP_VEC(struct fp_span) operands;
    FP_VEC(struct fp_local) locals;
    FP_VEC(struct fp_scope_entry) scopes; /* the function's own is 0 */
    struct fp_locs places;
};

/* `function` must be defined. The caller frees the body even after a failure. */
bool fp_body_parse(const struct fp_symbol *function, struct fp_body *body, struct fp_error *err);
void fp_body_free(struct fp_body *body);

/* NULL if the token names nothing that the function declares. */
static inline const struct fp_local *fp_local_of(const struct fp_body *body, const struct fp_token *token)
{
    return token->local ? &body->locals.at[token->local - 1] : NULL;
}

/* Empty past the last one. */
static inline struct fp_span fp_operand_of(const struct fp_body *body, const struct fp_statement *statement,
                                           uint32_t index)
{
    return index < statement->operand_count ? body->operands.at[statement->first_operand + index]
                                            : (struct fp_span){0, 0};
}

/* Of an empty span, an FP_TOKEN_END. */
const struct fp_token *fp_first_token(const struct fp_body *body, struct fp_span span);
/* An operand in braces is a list of elements, and any other is its own only one. Empty past the last. */
struct fp_span fp_element_of(const struct fp_body *body, struct fp_span operand, unsigned index);
/* Part `index` of an instruction's dotted opcode, without the dot. Empty past the last one. */
struct fp_token fp_opcode_part(const struct fp_body *body, const struct fp_statement *statement, unsigned index);
/* Whether the opcode's first part is one of the words in `list`. */
bool fp_opcode_among(const struct fp_body *body, const struct fp_statement *statement, const char *list);
/* Whether any later part is. */
bool fp_has_modifier(const struct fp_body *body, const struct fp_statement *statement, const char *list);
/* The name that a call names, or NULL if the statement is no call. */
const struct fp_token *fp_callee(const struct fp_body *body, const struct fp_statement *statement);
/* The string of a .pragma, with its quotes. NULL for any other statement. */
const struct fp_token *fp_pragma_text(const struct fp_body *body, const struct fp_statement *statement);
#define FP_USED_BYTES_PRAGMA "\"used_bytes_mask"

/* Whether its instruction has any of these: enum fp_instruction_trait. */
static inline bool fp_statement_is(const struct fp_statement *statement, unsigned traits)
{
    return statement->opcode.row->traits & traits;
}

#endif
