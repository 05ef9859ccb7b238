/* Splits an instruction line of any tracer version into its fields. The line itself tells its layout. */
#ifndef FP_LIB_INPUT_ACCELSIM_INSTRUCTION_H
#define FP_LIB_INPUT_ACCELSIM_INSTRUCTION_H
#include "lib/input/accelsim/opcodes.h"
#include "lib/io/lines.h"

enum fp_sass_mode { FP_SASS_LISTED, FP_SASS_STRIDED, FP_SASS_DELTAS, FP_SASS_NO_ADDRESS };

struct fp_sass_instruction {
    const char *opcode; /* in the line: no NUL follows it */
    /* Those after the address mode, or after a width of 0: addresses, then immediates. Not kept for computations. */
    const uint64_t *numbers;
    uint32_t block[3], warp, rank; /* if `placed` */
    uint32_t source_line, pc, mask;
    uint32_t operand_values[2]; /* of a barrier's registers, if `has_values` */
    uint16_t width;
    uint8_t opcode_length, number_count;
    uint8_t class; /* enum fp_sass_class, of its family */
    uint8_t mode;  /* enum fp_sass_mode */
    bool placed, reads_registers, has_values;
};

/* Returns NULL, or what is wrong with the line. The instruction borrows from the line and from `lists`. */
const char *fp_sass_parse(const struct fp_line *line, struct fp_sass_instruction *out, struct fp_arena *lists);

#endif
