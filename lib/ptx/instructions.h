/* The table of PTX instructions: which rule plans the records of each, and how it steers its function. */
#ifndef FP_LIB_PTX_INSTRUCTIONS_H
#define FP_LIB_PTX_INSTRUCTIONS_H
#include "tracefmt/site.h"

/* Each is a function fp_plan_NAME in the folder rules/. */
// clang-format off
#define FP_RULE_TABLE(ROW) \
    ROW(nothing) ROW(unsupported) ROW(bare) ROW(wait) \
    ROW(load) ROW(store) ROW(atomic) ROW(fill) ROW(line_store) ROW(texel) ROW(gather) \
    ROW(fence) ROW(membar) ROW(proxy_fence) ROW(collective) ROW(barrier) ROW(cluster_arrive) \
    ROW(mbarrier) ROW(mbarrier_arrive) ROW(mbarrier_wait) \
    ROW(copy) ROW(copy_wait_all) ROW(bulk_copy) ROW(tensor_copy) ROW(async_store) ROW(map_copy) \
    ROW(try_cancel) ROW(is_canceled) \
    ROW(matrix_rows) ROW(wmma) ROW(wgmma) \
    ROW(mma) ROW(mma_copy) ROW(mma_shift) ROW(mma_commit) ROW(tmem_access) ROW(tmem_alloc) ROW(tmem_free) \
    ROW(call) ROW(leave)
// clang-format on
#define FP_RULE_ENUMERATOR(name) FP_RULE_##name,
enum fp_ptx_rule { FP_RULE_TABLE(FP_RULE_ENUMERATOR) };

enum fp_instruction_trait {
    FP_JUMPS = 1 << 0,
    FP_STOPS = 1 << 1,     /* the function goes no further */
    FP_RETURNS = 1 << 2,   /* of those: its caller does */
    FP_MOVES = 1 << 3,     /* its result is its operand */
    FP_NO_RESULT = 1 << 4, /* its first operand is a register, but is only read */
    FP_MAY_ORDER = 1 << 5, /* if the trace cannot show it, it may still order other accesses */
    FP_READ_ONLY = 1 << 6,
    FP_HINT = 1 << 7,           /* a kernel does the same without it */
    FP_SETS_REGISTERS = 1 << 8, /* it depends on how many registers the kernel was built with */
    FP_TESTS_SPACE = 1 << 9,
};

struct fp_instruction_row {
    const char *name; /* its first part, and then others that it must have in any order. The first match counts. */
    enum fp_ptx_rule rule;
    enum fp_op op;   /* for a rule that serves several */
    unsigned traits; /* enum fp_instruction_trait */
};

/* It ends with a row that has no name, for all that is unknown. So a new instruction is never passed over. */
extern const struct fp_instruction_row fp_instruction_table[];

#endif
