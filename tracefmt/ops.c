#include "tracefmt/ops.h"

#define OP_NAME(op, name, traits) name,
#define OP_TRAITS(op, name, traits) traits,
#define MODIFIER_NAME(modifier, name) name,

const char *const fp_op_names[FP_OPS] = {FP_OP_TABLE(OP_NAME)};
const unsigned fp_op_traits[FP_OPS] = {FP_OP_TABLE(OP_TRAITS)};
const char *const fp_modifier_names[FP_MODIFIERS] = {FP_MODIFIER_TABLE(MODIFIER_NAME)};
