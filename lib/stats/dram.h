/* A model of where addresses lie in DRAM. Real GPUs hash physical addresses, and a trace has only virtual ones. */
#ifndef FP_LIB_STATS_DRAM_H
#define FP_LIB_STATS_DRAM_H
#include "lib/support/error.h"

#include <stdint.h>

/* Pieces of `interleave` bytes go to the channels in turn. Within a channel, rows go to the banks in turn. */
struct fp_dram_model {
    uint32_t channels, banks;
    uint32_t interleave, row; /* bytes: powers of two, from 128 */
};

extern const struct fp_dram_model fp_default_dram;

/* Changes the settings that `text` names, as in "channels=24,row=2048". */
bool fp_dram_configure(struct fp_dram_model *model, const char *text, struct fp_error *err);

/* A division takes longer than all else that is done for a cache line, and most divisors here are powers of two. */
static inline uint64_t fp_dram_divide(uint64_t number, uint32_t divisor)
{
    return divisor & (divisor - 1) ? number / divisor : number >> __builtin_ctz(divisor);
}

/* The address's bank, numbered over all channels; its row goes to *row. */
static inline uint32_t fp_dram_locate(const struct fp_dram_model *model, uint64_t address, uint64_t *row)
{
    uint64_t piece = address >> __builtin_ctz(model->interleave), round = fp_dram_divide(piece, model->channels);
    uint64_t in_channel = round * model->interleave + (address & (model->interleave - 1));
    uint64_t rows = in_channel >> __builtin_ctz(model->row);
    *row = fp_dram_divide(rows, model->banks);
    return (uint32_t)((piece - round * model->channels) * model->banks + rows - *row * model->banks);
}

#endif
