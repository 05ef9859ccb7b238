/* From a kernel's addresses to the host's memory. Every access goes through here, so a bad one damages nothing. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_MEMORY_H
#define FP_LIB_EMULATOR_ENGINE_RUN_MEMORY_H
#include "lib/emulator/engine/run/state.h"

enum fp_direction { FP_READING, FP_WRITING };

/* The space that an address is in. For a generic one its window tells. */
static inline enum fp_state_space fp_resolve_space(enum fp_state_space space, uint64_t address)
{
    if (space != FP_IN_GENERIC)
        return space;
    uint64_t window = address >> 32;
    return window == FP_SHARED_WINDOW  ? FP_IN_CLUSTER
           : window == FP_LOCAL_WINDOW ? FP_IN_LOCAL
           : window == FP_PARAM_WINDOW ? FP_IN_PARAMETER
                                       : FP_IN_GLOBAL;
}

/* The upper half of the generic addresses of a space other than the global one. */
static inline uint32_t fp_window_of(enum fp_state_space space)
{
    return space == FP_IN_LOCAL ? FP_LOCAL_WINDOW : space == FP_IN_PARAMETER ? FP_PARAM_WINDOW : FP_SHARED_WINDOW;
}

/* The same place in the shared memory of another block of the cluster. */
static inline uint64_t fp_address_in_block(uint64_t address, uint32_t rank)
{
    return address >> 32 << 32 | rank << FP_RANK_SHIFT | (address & FP_SHARED_OFFSET_MASK);
}

/* Makes exec->global the mapping that holds the address, or an empty one. */
void fp_find_mapping(struct fp_exec *exec, uint64_t address);

/* The window that the address would have to be in. Outside global memory only an address's lower half counts. */
static inline struct fp_window fp_window_at(struct fp_exec *exec, enum fp_state_space space, uint64_t address)
{
    const struct fp_grid *grid = exec->grid;
    uint64_t upper = address >> 32 << 32, owner = address & ~(uint64_t)FP_SHARED_OFFSET_MASK;
    uint32_t rank = (uint32_t)address >> FP_RANK_SHIFT;
    switch (fp_resolve_space(space, address)) {
    case FP_IN_SHARED:
        return (struct fp_window){owner, grid->shared_bytes, exec->block->shared, .writable = true};
    case FP_IN_CLUSTER:
        if (rank >= grid->cluster_size)
            return (struct fp_window){0};
        return (struct fp_window){owner, grid->shared_bytes, exec->block->cluster->blocks[rank].shared,
                                  .writable = true};
    case FP_IN_LOCAL:
        return (struct fp_window){upper, grid->local_bytes, exec->warp->local, grid->local_bytes, .writable = true};
    case FP_IN_PARAMETER:
        return (struct fp_window){upper, grid->code->attributes.parameter_bytes, grid->parameters, .writable = false};
    default:
        if (address - exec->global.start >= exec->global.size)
            fp_find_mapping(exec, address);
        return exec->global;
    }
}

static inline bool fp_window_holds(const struct fp_window *window, uint64_t address, uint64_t size)
{
    return size <= window->size && address - window->start <= window->size - size;
}

struct fp_access {
    enum fp_state_space space;
    enum fp_direction direction;
    uint64_t size;
    uint32_t alignment; /* a power of two */
};

/* The bytes of one lane's access. If it is a bad one, this fails the grid and returns NULL. */
void *fp_locate(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, struct fp_access access,
                uint64_t address);

/* A uop for a load, a store or an atomic has its address in refs[0] and refs[1], and an offset in `number`. Its `mode`
 * has the size of the access, and from this bit up its space. */
enum { FP_MODE_SPACE_SHIFT = 8 };

static inline struct fp_access fp_access_of(const struct fp_uop *uop, enum fp_direction direction)
{
    uint32_t size = uop->mode & ((1 << FP_MODE_SPACE_SHIFT) - 1);
    return (struct fp_access){(enum fp_state_space)(uop->mode >> FP_MODE_SPACE_SHIFT), direction, size, size};
}

static inline void *fp_locate_operand(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane,
                                      enum fp_direction direction)
{
    return fp_locate(exec, uop, lane, fp_access_of(uop, direction), fp_wide_at(exec, uop->refs, lane) + uop->number);
}

#endif
