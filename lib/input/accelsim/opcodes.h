/* What SASS opcodes do to memory, from Kepler to Hopper. */
#ifndef FP_LIB_INPUT_ACCELSIM_OPCODES_H
#define FP_LIB_INPUT_ACCELSIM_OPCODES_H
#include "tracefmt/record.h"
#include "tracefmt/site.h"

enum fp_sass_class {
    FP_SASS_UNKNOWN,
    FP_SASS_COMPUTE, /* nothing that is checked */
    FP_SASS_MARKER,  /* not an instruction */
    FP_SASS_BRANCH,
    FP_SASS_EXIT,
    FP_SASS_ACCESS,
    FP_SASS_MATRIX, /* an access of 16-byte rows, each named by a lane */
    FP_SASS_COPY,
    FP_SASS_COPY_COMMIT,
    FP_SASS_COPY_WAIT,
    FP_SASS_COPY_ARRIVE,
    FP_SASS_FENCE,
    FP_SASS_PROXY_FENCE,
    FP_SASS_CACHE,
    FP_SASS_BARRIER,
    FP_SASS_WARP_SYNC,
    FP_SASS_HIDDEN_SYNC,   /* orders threads in a way that the trace does not show */
    FP_SASS_HIDDEN_ACCESS, /* touches memory in such a way */
};

struct fp_sass_opcode {
    enum fp_sass_class class;
    enum fp_op op;
    enum fp_space space; /* NONE on an access: a generic address */
    enum fp_order order;
    enum fp_scope scope;
    enum fp_rmw rmw;
    uint32_t size;  /* 0 if the opcode does not say */
    uint32_t lanes; /* those whose addresses count */
};

/* What the part before the first dot says. Any thread may call it. */
const struct fp_sass_opcode *fp_sass_family(const char *opcode, size_t length);
/* What the whole opcode says, in code built for `sm`. */
struct fp_sass_opcode fp_sass_decode(const char *opcode, uint32_t sm);

#endif
