/* The address space of the device. Blocks lie at the same addresses in every run, and no address is used twice.
 *
 * Kernels may reach all of a slab. As on a GPU, a small overrun therefore goes unnoticed; it lands in the slack that
 * follows each block. */
#ifndef FP_LIB_EMULATOR_DRIVER_SLABS_H
#define FP_LIB_EMULATOR_DRIVER_SLABS_H
#include "lib/emulator/driver/state.h"

enum { FP_HUGE_PAGE = 2 << 20 };

struct fp_slab;

struct fp_block {
    char *start; /* NULL if there was no memory */
    struct fp_slab *slab;
};

/* Zeroed, and aligned to 512 bytes. `writers` is FP_ONLY_DEVICE or FP_ALSO_HOST. */
struct fp_block fp_block_new(size_t size, enum fp_writers writers);
void fp_block_free(struct fp_block block);

/* Addresses with nothing behind them, or NULL. `alignment` is a power of two. End them with munmap. */
char *fp_reserve_addresses(size_t size, size_t alignment);

/* Whether an address is in the range that those come from, even if nothing is there now. */
bool fp_is_device_address(const void *address);

static inline size_t fp_round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

#endif
