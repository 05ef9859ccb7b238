/* Evaluates PTX's constant expressions, in operands and in the initializers of variables. */
#ifndef FP_LIB_EMULATOR_ENGINE_DECODE_CONSTANTS_H
#define FP_LIB_EMULATOR_ENGINE_DECODE_CONSTANTS_H
#include "lib/emulator/engine/decode/types.h"

struct fp_expression {
    const char *next; /* is moved past it */
    /* Gives the address that a name stands for. NULL where there may be no names. */
    bool (*address_of)(void *context, const struct fp_token *name, uint64_t *address);
    void *context;
    bool failed;
    unsigned depth;
};

/* The expression's value as bits of the type. */
uint64_t fp_evaluate(struct fp_expression *expression, struct fp_type type);

#endif
