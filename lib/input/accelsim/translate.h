/* Turns each warp's SASS instructions into steps. Some PTX operations compile to several instructions, so a step may
 * be held until the warp's next one shows what it was. */
#ifndef FP_LIB_INPUT_ACCELSIM_TRANSLATE_H
#define FP_LIB_INPUT_ACCELSIM_TRANSLATE_H
#include "lib/input/accelsim/addresses.h"

/* What the records do not show. */
enum fp_sass_counter {
    FP_SASS_BLOCKS,
    FP_SASS_WARPS,
    FP_SASS_LINES,
    FP_SASS_LANES,
    FP_SASS_ZERO_MASK_LINES,
    FP_SASS_ZERO_MASK_MEMORY_LINES,
    FP_SASS_MODE_LINES, /* one for each address mode */
    FP_SASS_COMPILER_FENCES = FP_SASS_MODE_LINES + FP_SASS_NO_ADDRESS,
    FP_SASS_COMPILER_FENCE_LANES,
    FP_SASS_COUNTERS
};

struct fp_sass_known {
    struct fp_sass_opcode does;
    uint32_t name; /* in the import's `names` */
};

struct fp_sass_translator {
    struct fp_sass_launch out;
    struct fp_sass_header header;
    const char *file;
    uint64_t line; /* being translated */
    uint64_t counters[FP_SASS_COUNTERS];
    struct fp_interner opcodes;
    FP_VEC(struct fp_sass_known) known; /* for each of `opcodes` */
    unsigned unknown_opcodes;
    bool has_inferred;
};

/* All zeros, but for `live`, is a warp at its start. */
struct fp_sass_warp {
    uint32_t live, executing, branched;
    uint8_t previous; /* the class of its last instruction that mattered */
    bool holds, has_copied;
    struct fp_sass_site held_site;
    struct fp_sass_step held;
};

struct fp_sass_place {
    struct fp_sass_block *block;
    struct fp_sass_warp *state;
    unsigned warp;
    uint32_t rank; /* of the block in its cluster */
};

bool fp_sass_translate(struct fp_sass_translator *translator, const struct fp_sass_place *place,
                       const struct fp_sass_instruction *instruction, struct fp_error *err);
/* Gives up the held step, if there is one. A warp must end with this. */
bool fp_sass_release(struct fp_sass_translator *translator, const struct fp_sass_place *place, struct fp_error *err);

#endif
