#include "tests/tracer/sim/machine.h"

#include <time.h>

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t read_special(const struct thread *thread, enum special special, unsigned axis)
{
    const struct block *block = thread->block;
    const struct launch *launch = block->launch;
    unsigned lane = thread->index % LANES, below = axis > 1 ? launch->block[0] * launch->block[1]
                                                   : axis   ? launch->block[0]
                                                            : 1;
    const uint64_t values[SPECIALS] = {
        [SPECIAL_tid] = thread->index / below % launch->block[axis],
        [SPECIAL_ntid] = launch->block[axis],
        [SPECIAL_ctaid] = block->at[axis],
        [SPECIAL_nctaid] = launch->grid[axis],
        [SPECIAL_cluster_ctaid] = block->at[axis] % launch->cluster[axis],
        [SPECIAL_cluster_nctaid] = launch->cluster[axis],
        [SPECIAL_cluster_ctarank] = block->rank,
        [SPECIAL_cluster_nctarank] = block->cluster->size,
        [SPECIAL_laneid] = lane,
        [SPECIAL_lanemask_lt] = (1ULL << lane) - 1,
        [SPECIAL_lanemask_le] = (2ULL << lane) - 1,
        [SPECIAL_lanemask_ge] = UINT32_MAX << lane,
        [SPECIAL_envreg1] = (uintptr_t)launch->grid_barrier >> 32,
        [SPECIAL_envreg2] = (uint32_t)(uintptr_t)launch->grid_barrier,
    };
    /* A clock ticks between instructions, not between lanes. */
    static uint64_t time;
    bool is_clock = special == SPECIAL_globaltimer || special == SPECIAL_clock64 || special == SPECIAL_clock;
    if (is_clock && (lane == 0 || !time))
        time = now_ns();
    return is_clock ? time : values[special];
}

static uint64_t read_term(const struct thread *thread, const struct term *term)
{
    const struct frame *frame = &thread->frames[thread->depth];
    uint64_t rank = (uint64_t)thread->block->rank << 24;
    switch (term->kind) {
    case REGISTER:
        return ((const uint64_t *)frame->memory)[term->value];
    case IN_FRAME:
        return (uintptr_t)frame->memory + term->value;
    case IN_SHARED:
        return rank + term->value;
    case IN_DYNAMIC_SHARED:
        return rank + (frame->function->module->shared_bytes + 1023) / 1024 * 1024;
    case SPECIAL:
        return read_special(thread, term->value, term->axis);
    default:
        return term->value;
    }
}

uint64_t sim_read(const struct thread *thread, const struct operand *operand, unsigned element)
{
    uint64_t value =
        element < operand->count ? read_term(thread, &operand->terms[element]) + (uint64_t)operand->offset : 0;
    return operand->negated ? !(value & 1) : value;
}

void sim_write(struct thread *thread, const struct operand *operand, unsigned element, uint64_t value)
{
    if (element < operand->count && operand->terms[element].kind == REGISTER)
        ((uint64_t *)thread->frames[thread->depth].memory)[operand->terms[element].value] = value;
}

uint64_t sim_fit(uint64_t value, struct type type)
{
    unsigned spare = type.bits && type.bits < 64 ? 64 - type.bits : 0;
    return type.kind == 's' ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}
