/* An edit is one change to the traced program, as data: what to do, and at which line of source. */
#ifndef FP_LIB_ANALYSIS_REPAIR_EDIT_H
#define FP_LIB_ANALYSIS_REPAIR_EDIT_H
#include "lib/support/memory.h"
#include "tracefmt/site.h"

enum fp_edit_kind {
    /* These change the line's instructions that have the edit's `op`. */
    FP_EDIT_WIDEN_SCOPE,      /* to `scope` */
    FP_EDIT_STRENGTHEN_ORDER, /* they get `order` as well as what they have */
    FP_EDIT_LOAD_NORMALLY,    /* ld.global.nc becomes a plain load */
    FP_EDIT_WAIT_FOR_WRITES,  /* wait_group.read becomes wait_group */
    FP_EDIT_WAIT_FOR_MORE,    /* it leaves at most `pending` groups running */
    FP_EDIT_FIX_PARITY,       /* a wait that passed on the phase that it had seen before waits for the next */
    /* These add the instruction `op`, for the threads that run the line. */
    FP_EDIT_ADD_FENCE,
    FP_EDIT_ADD_PROXY_FENCE,
    FP_EDIT_ADD_COMMIT,
    FP_EDIT_ADD_WAIT,
    /* These add a barrier, for all the threads of a warp, a block, a cluster or the grid. */
    FP_EDIT_ADD_WARP_BARRIER,
    FP_EDIT_ADD_BLOCK_BARRIER,
    FP_EDIT_ADD_CLUSTER_BARRIER,
    FP_EDIT_ADD_GRID_BARRIER,
    /* Each host operation like events[1] waits for the earlier ones like events[0]. Launches are alike if they are of
     * one kernel, and copies if they are in one stream. It has no line. */
    FP_EDIT_ORDER_STREAMS,
    FP_EDIT_KINDS
};

enum fp_edit_position {
    FP_AT_LINE,
    FP_BEFORE_LINE,
    FP_AFTER_LINE,
    /* For a line that races with itself, such as `s[t] += s[t + step]`. */
    FP_BEFORE_WRITE, /* between the line's reads and its write */
    FP_AFTER_WRITE,
    FP_EDIT_POSITIONS
};

/* It has no padding, as it is hashed. */
struct fp_edit {
    enum fp_edit_kind kind;
    enum fp_edit_position position;
    uint32_t site, frame; /* its line is that of this frame of the site's stack; without a stack, the site alone */
    enum fp_op op;
    enum fp_order order;
    enum fp_scope scope;
    uint32_t modifiers, pending;
    /* Of a barrier: only some threads run the line, so the barrier must stand outside the branch that holds it. */
    uint32_t outside_branch;
    uint64_t events[2];
};

typedef FP_VEC(struct fp_edit) fp_edits;

static inline bool fp_edit_adds_instruction(enum fp_edit_kind kind)
{
    return kind >= FP_EDIT_ADD_FENCE && kind <= FP_EDIT_ADD_WAIT;
}

static inline bool fp_edit_adds_barrier(enum fp_edit_kind kind)
{
    return kind >= FP_EDIT_ADD_WARP_BARRIER && kind <= FP_EDIT_ADD_GRID_BARRIER;
}

/* The order of an access that has one order and is given another as well. */
static inline enum fp_order fp_order_with(enum fp_order own, enum fp_order added)
{
    return own <= FP_ORDER_RELAXED || own == added ? added : FP_MAX(own, FP_ORDER_ACQ_REL);
}

#endif
