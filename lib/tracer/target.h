/* How a kernel and its device are described on both sides of the protocol. */
#ifndef FP_LIB_TRACER_TARGET_H
#define FP_LIB_TRACER_TARGET_H
#include "lib/ptx/target.h"

#include <stdbool.h>

/* The tracer's own empty kernel. */
#define FP_TIMER_NAME "fencepost_timer"

/* In a rewritten kernel's text, three places for digits follow this. Whoever loads it sets them. */
#define FP_REGISTER_LIMIT "\n.maxnreg "
enum { FP_MAX_REGISTERS = 255 };

/* The most registers that a thread can have if a multiprocessor is to hold so many such blocks. Each of its quarters
 * has 512 for each lane, which warps get in eights. */
static inline unsigned fp_register_limit(unsigned threads, unsigned blocks)
{
    unsigned warps_in_quarter = ((threads + 31) / 32 * blocks + 3) / 4;
    return warps_in_quarter <= 2 ? FP_MAX_REGISTERS : warps_in_quarter > 16 ? 32 : 512 / warps_in_quarter / 8 * 8;
}

#define FP_WATCHDOG_ADVICE                                                                                          \
    "a watchdog stops this GPU's kernels after a few seconds, and recording makes them much slower; use a smaller " \
    "input, --sample or --source, a GPU that drives no display, or --emulate"

/* See key.h. */
struct fp_cache_key {
    uint64_t low, high;
};

/* What the emulator's driver says of itself. All zeros for a real GPU. */
struct fp_emulation {
    bool emulated, seeded;
    bool direct; /* it records by itself: see direct.h. Otherwise it runs rewritten kernels, as a GPU does. */
    uint64_t seed;
};

enum fp_kernel_trait {
    FP_KERNEL_POLLS = 1,
    FP_KERNEL_USES_RESERVED = 2,    /* it touches the shared memory that the system keeps for itself */
    FP_KERNEL_FILTERED = 4,         /* the choice of source files left out some plain accesses */
    FP_KERNEL_UNWANTED = 8,         /* none of it is in those files */
    FP_KERNEL_COUNTS_CLUSTERS = 16, /* .blocksareclusters: its launches give their grids in clusters */
};

enum fp_site_flag {
    FP_SITE_LEFT_OUT = 1,   /* a plain access outside the source files that the user chose */
    FP_SITE_IN_TOOLKIT = 2, /* none of its frames is the user's, so its records name the call that led there */
};

#endif
