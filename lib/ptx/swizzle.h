/* How tensor copies and matrix instructions shuffle the bytes of shared memory among its banks. */
#ifndef FP_LIB_PTX_SWIZZLE_H
#define FP_LIB_PTX_SWIZZLE_H
#include <stdint.h>

/* Numbered as the driver's CUtensorMapSwizzle. */
enum fp_swizzle {
    FP_SWIZZLE_NONE,
    FP_SWIZZLE_32B,
    FP_SWIZZLE_64B,
    FP_SWIZZLE_128B,
    FP_SWIZZLE_128B_ATOM_32B,
    FP_SWIZZLE_128B_ATOM_32B_FLIP_8B,
    FP_SWIZZLE_128B_ATOM_64B,
};

/* A swizzle keeps each cell of 16 bytes together, and inside its line of 128. */
enum { FP_CELL_BYTES = 16, FP_LINE_BYTES = 128 };

/* How many bytes it shuffles among themselves. */
static inline uint32_t fp_swizzle_span(enum fp_swizzle swizzle)
{
    return swizzle < FP_SWIZZLE_128B ? FP_CELL_BYTES << swizzle : FP_LINE_BYTES;
}

/* Where the byte that would be at `address` is. The pattern starts `phase` lines after a multiple of 1024 bytes. */
static inline uint32_t fp_swizzled(enum fp_swizzle swizzle, uint32_t address, uint32_t phase)
{
    uint32_t line = address / FP_LINE_BYTES - phase;
    switch (swizzle) {
    case FP_SWIZZLE_128B_ATOM_32B:
        return address ^ (line & 3) * 32;
    case FP_SWIZZLE_128B_ATOM_32B_FLIP_8B:
        return address ^ (line & 3) * 32 ^ (line & 1) * 8;
    case FP_SWIZZLE_128B_ATOM_64B:
        return address ^ (line & 1) * 64;
    default:
        return address ^ (line & ((1U << swizzle) - 1)) * FP_CELL_BYTES;
    }
}

#endif
