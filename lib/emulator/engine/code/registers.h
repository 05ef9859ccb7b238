/* Gives a function's virtual registers their places in its frame. PTX has thousands where a few dozen are live at once,
 * and a warp runs fast only while its rows stay in the processor's nearest cache. */
#ifndef FP_LIB_EMULATOR_ENGINE_CODE_REGISTERS_H
#define FP_LIB_EMULATOR_ENGINE_CODE_REGISTERS_H
#include "lib/emulator/engine/code/uop.h"

struct fp_frame_layout {
    uint32_t rows; /* and at most as many predicates */
    /* From here on the rows hold counters that steer no loop, such as one of how often a thread has polled. */
    uint32_t first_counter_row;
};

/* The uops are laid out. Virtual registers from `first_temporary` up live within one PTX instruction, and the first
 * FP_LINKAGE_ROWS keep their numbers. Needless moves are dropped. */
struct fp_frame_layout fp_allocate_registers(fp_uops *uops, uint32_t register_count, uint32_t first_temporary);

#endif
