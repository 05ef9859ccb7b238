/* The top level of some PTX texts that are linked together: which functions and variables they have, and where. */
#ifndef FP_LIB_PTX_PROGRAM_H
#define FP_LIB_PTX_PROGRAM_H
#include "lib/ptx/lexer.h"
#include "lib/support/error.h"
#include "lib/support/map.h"

enum fp_symbol_kind {
    FP_SYMBOL_KERNEL,
    FP_SYMBOL_FUNCTION,
    FP_SYMBOL_GLOBAL,
    FP_SYMBOL_CONSTANT,
    FP_SYMBOL_SHARED,
    FP_SYMBOL_OTHER, /* a texture or surface reference, or the like */
};

struct fp_symbol {
    struct fp_token name;
    enum fp_symbol_kind kind;
    uint32_t unit;
    bool defined, exported, weak;
    bool literal;      /* constant data that the compiler made, so a copy of it is as good */
    bool ambiguous;    /* another unit has a symbol of its own by this name */
    const char *start; /* of its declaration, after the linkage */
    const char *end;   /* its semicolon, or the opening brace of its body */
};

struct fp_program {
    FP_VEC(struct fp_symbol) symbols;
    unsigned version; /* 87 for 8.7; the highest of the units, like the target */
    unsigned sm;
    char sm_suffix; /* 'a', 'f' or 0 */
    uint32_t unit_count;
    struct fp_map by_name, file_numbers;
    FP_VEC(char *) files; /* as traces name them */
};

/* Adds one text, which must outlive the program. All zeros is an empty program. */
bool fp_program_add(struct fp_program *program, const char *text, struct fp_error *err);
void fp_program_free(struct fp_program *program);

/* What a name means in a unit: the definition that a linker would take, else a declaration, else NULL. */
const struct fp_symbol *fp_program_find(const struct fp_program *program, uint32_t unit, const struct fp_token *name);
const struct fp_symbol *fp_program_kernel(const struct fp_program *program, const char *name);
/* NULL if the unit has no such .file. */
const char *fp_program_file(const struct fp_program *program, uint32_t unit, uint64_t number);

#endif
