/* A decoded kernel, with all the functions that it reaches. It does not change while grids run it. */
#ifndef FP_LIB_EMULATOR_ENGINE_CODE_CODE_H
#define FP_LIB_EMULATOR_ENGINE_CODE_CODE_H
#include "lib/emulator/engine/code/uop.h"
#include "lib/emulator/engine/engine.h"
#include "lib/ptx/opcode.h"

/* The upper halves of generic addresses that are not global. The host has no memory there. Constant memory is
 * global memory here, so FP_IN_CONSTANT is never used. */
enum { FP_SHARED_WINDOW = 0x1f00, FP_LOCAL_WINDOW, FP_PARAM_WINDOW, FP_FUNCTION_WINDOW };
/* A function's address is the index of its symbol times this, in FP_FUNCTION_WINDOW. */
enum { FP_FUNCTION_SPACING = 16 };

/* From sm_90 on, the system keeps so much at the start of a block's shared memory, and clears it for each block. */
enum { FP_RESERVED_SHARED_BYTES = 1024 };

/* Where an instruction stands, for messages. */
struct fp_code_place {
    const char *statement, *text; /* in the PTX, and the start of that */
    const char *file;             /* or NULL */
    uint32_t line;
};

struct fp_code {
    fp_uops uops; /* the kernel's first */
    struct fp_row *constants;
    FP_VEC(struct fp_code_place) places;
    uint32_t *entries; /* by symbol: the index of a function's first uop, or 0 */
    size_t symbol_count;
    uint32_t frame_rows; /* the most that any of its functions needs, for registers or for predicates */
    /* The kernel's rows from here to the end of its frame only count, so they do not show that a loop is getting on. */
    uint32_t first_counter_row, kernel_frame_rows;
    uint32_t local_bytes;           /* of its deepest chain of calls, as far as that is known */
    uint32_t dynamic_shared_offset; /* where the static shared memory ends */
    bool needs_stack, needs_heap, uses_reserved_shared;
    bool observes; /* it has strong reads outside shared memory, so its blocks may wait for one another */
    struct fp_kernel_attributes attributes;
    struct fp_direct_plan plan; /* its ring is NULL if it does not record */
    struct fp_arena arena;
};

/* Such as "st.global.u32 at scan.cu:12 (line 80 of the PTX)". The caller frees it. */
char *fp_describe_place(const struct fp_code_place *place);
void fp_code_free(struct fp_code *code);

#endif
