/* An instruction's opcode, decoded by the table in instructions.c. Only what recording needs is kept. */
#ifndef FP_LIB_PTX_OPCODE_H
#define FP_LIB_PTX_OPCODE_H
#include "lib/ptx/instructions.h"
#include "lib/ptx/lexer.h"

enum fp_state_space {
    FP_IN_GENERIC,
    FP_IN_GLOBAL,
    FP_IN_SHARED,
    FP_IN_CLUSTER, /* .shared::cluster */
    FP_IN_CONSTANT,
    FP_IN_PARAMETER,
    FP_IN_LOCAL,
};

enum fp_opcode_flag {
    FP_HAS_SYNC = 1 << 0,
    FP_HAS_ALIGNED = 1 << 1,
    FP_HAS_NC = 1 << 2,
    FP_HAS_RED = 1 << 3,
    FP_HAS_PARITY = 1 << 4,
    FP_HAS_NOINC = 1 << 5,
    FP_HAS_CACHE_HINT = 1 << 6,
    FP_HAS_MBARRIER = 1 << 7, /* .mbarrier::complete_tx::bytes */
    FP_HAS_MULTICAST = 1 << 8,
    FP_HAS_PAIR = 1 << 9, /* .cta_group::2 */
    FP_HAS_BYTE_MASK = 1 << 10,
    FP_HAS_IM2COL = 1 << 11,
    FP_HAS_FOUR_ROWS = 1 << 12,
    FP_HAS_SPARSE = 1 << 13,
    FP_HAS_STATIONARY = 1 << 14, /* .ws */
    FP_HAS_BLOCK_SCALE = 1 << 15,
    FP_HAS_PACKING = 1 << 16,
    FP_HAS_SHIFT = 1 << 17,
    FP_HAS_COLUMN_MAJOR = 1 << 18,
    FP_HAS_A = 1 << 19,
    FP_HAS_B = 1 << 20,
    FP_HAS_LEVEL = 1 << 21,
    FP_HAS_GRADIENT = 1 << 22,
    FP_HAS_LAYERS = 1 << 23,
    FP_HAS_TWO_HALVES = 1 << 24,  /* .16x32bx2 */
    FP_HAS_UNTRACEABLE = 1 << 25, /* a mode whose bytes the trace cannot show */
    FP_HAS_FLOAT = 1 << 26,       /* as its last type */
    FP_HAS_ASYNC = 1 << 27,
};

struct fp_ptx_opcode {
    const struct fp_instruction_row *row; /* never NULL */
    uint32_t flags;                       /* enum fp_opcode_flag */
    uint16_t modifiers;                   /* enum fp_modifier */
    uint8_t order, scope, rmw;            /* as in tracefmt/site.h; NONE if it names none */
    uint8_t spaces[2];                    /* enum fp_state_space, in the order that it names them */
    uint8_t bits;                         /* of its first type, or of the elements of its .kind */
    uint8_t vector, repeats, dimensions;  /* from .v4, .x2 and .3d; otherwise 1 */
    uint16_t m, n, k; /* from .m64n8k16. Of a shape such as .16x256b, m has the lanes and n the bits. */
};

/* Of a statement that is no instruction. */
extern const struct fp_ptx_opcode fp_no_opcode;

struct fp_ptx_opcode fp_decode_opcode(const struct fp_token *text);
/* Takes the next dotted part off the front of an opcode's text, without the dot. Empty at the end. */
struct fp_token fp_take_opcode_part(struct fp_token *text);

#endif
