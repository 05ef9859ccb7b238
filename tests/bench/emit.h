/* A short way to write a trace of an imagined kernel. Any failure ends the program. */
#ifndef FP_TESTS_BENCH_EMIT_H
#define FP_TESTS_BENCH_EMIT_H
#include "tracefmt/writer.h"

#define ALL UINT32_MAX
#define MEMORY 0x7f0000000000ULL

struct emitter {
    struct fp_writer *writer;
    uint64_t random;
    uint32_t sites, launches;
    /* Where the next record comes from. */
    uint64_t block;
    unsigned warp;
};

uint64_t next_random(struct emitter *out);
void emit_event(struct emitter *out, struct fp_event event);

/* Each defines a site on a line of its own, and returns its index. Strong sites have the device's scope. */
uint32_t define_site(struct emitter *out, struct fp_site site);
uint32_t plain_site(struct emitter *out, enum fp_op op);
uint32_t strong_site(struct emitter *out, enum fp_op op, enum fp_rmw rmw);
uint32_t fence_site(struct emitter *out);

void begin_launch(struct emitter *out, uint64_t blocks, uint32_t threads, uint64_t stream);
void end_launch(struct emitter *out);

void emit(struct emitter *out, uint32_t site, uint32_t mask, enum fp_space space, struct fp_operand address,
          struct fp_values values);
/* A record with neither an address nor values. */
void emit_bare(struct emitter *out, uint32_t site, uint32_t mask);
/* Lanes touch consecutive words. */
void emit_global(struct emitter *out, uint32_t site, uint32_t mask, uint64_t address);
void emit_shared(struct emitter *out, uint32_t site, uint64_t address, int32_t stride);
/* By lane 0, on global memory. */
void emit_write(struct emitter *out, uint32_t site, uint64_t address, uint64_t value);
void emit_result(struct emitter *out, uint32_t site, uint64_t address, uint64_t result);
/* A barrier or an exit, by all lanes of the block's first warps. */
void emit_all(struct emitter *out, uint32_t site, unsigned warps);

/* Each shape writes about `records` records. */
typedef void shape(struct emitter *out, uint64_t records);
shape shape_tiled_blocks, shape_tiled_loops, shape_tiled_launches, shape_in_place, shape_pipeline, shape_scatter,
    shape_racing, shape_streams, shape_racing_streams, shape_many_findings;
shape shape_ticket, shape_look_back, shape_locks, shape_one_lock, shape_lock_queues, shape_grid_barrier;
shape shape_levels, shape_halo, shape_split_k, shape_radix;

#endif
