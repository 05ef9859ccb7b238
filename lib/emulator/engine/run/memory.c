#include "lib/emulator/engine/run/memory.h"

#include "lib/emulator/engine/run/fault.h"
#include "lib/support/search.h"

#include <inttypes.h>

/* How many mappings start at or below the address. */
static size_t mappings_up_to(const struct fp_engine *engine, uint64_t address)
{
    size_t index;
    FP_LOWER_BOUND(index, engine->mappings.count, engine->mappings.at[index].start <= address);
    return index;
}

void fp_engine_map(struct fp_engine *engine, void *start, size_t size, enum fp_writers writers, bool writable)
{
    size_t index = mappings_up_to(engine, (uintptr_t)start);
    FP_RESERVE(engine->mappings, engine->mappings.count + 1);
    struct fp_window *at = &engine->mappings.at[index];
    memmove(at + 1, at, (engine->mappings.count++ - index) * sizeof *at);
    *at = (struct fp_window){(uintptr_t)start, size, start, .writers = (uint8_t)writers, .writable = writable};
}

void fp_engine_unmap(struct fp_engine *engine, void *start)
{
    size_t index = mappings_up_to(engine, (uintptr_t)start);
    if (!index || engine->mappings.at[index - 1].memory != start)
        return;
    struct fp_window *at = &engine->mappings.at[index - 1];
    memmove(at, at + 1, (engine->mappings.count-- - index) * sizeof *at);
}

void fp_find_mapping(struct fp_exec *exec, uint64_t address)
{
    size_t index = mappings_up_to(exec->engine, address);
    exec->global = index ? exec->engine->mappings.at[index - 1] : (struct fp_window){0};
}

/* Mappings that touch are one range to a kernel. */
static bool spans_mappings(const struct fp_engine *engine, uint64_t address, struct fp_access access)
{
    size_t index = mappings_up_to(engine, address);
    for (uint64_t left = access.size; index && index <= engine->mappings.count; index++) {
        const struct fp_window *mapping = &engine->mappings.at[index - 1];
        if (!fp_window_holds(mapping, address, 1) || (access.direction == FP_WRITING && !mapping->writable))
            return false;
        uint64_t held = mapping->start + mapping->size - address;
        if (held >= left)
            return true;
        left -= held;
        address += held;
    }
    return false;
}

void *fp_locate(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, struct fp_access access,
                uint64_t address)
{
    static const char *const names[] = {[FP_IN_GLOBAL] = "global",
                                        [FP_IN_SHARED] = "shared",
                                        [FP_IN_CLUSTER] = "shared",
                                        [FP_IN_PARAMETER] = "parameter",
                                        [FP_IN_LOCAL] = "local"};
    enum fp_state_space space = fp_resolve_space(access.space, address);
    struct fp_window window = fp_window_at(exec, space, address);
    bool aligned = !(address & (access.alignment - 1));
    bool held = fp_window_holds(&window, address, access.size) && (window.writable || access.direction == FP_READING);
    if (aligned && (held || (space == FP_IN_GLOBAL && spans_mappings(exec->engine, address, access))))
        return window.memory + (address - window.start) + (size_t)lane * window.lane_stride;
    fp_fault(exec, uop, lane, aligned ? FP_GRID_ILLEGAL_ADDRESS : FP_GRID_MISALIGNED_ADDRESS,
             "%s %" PRIu64 " bytes at the %s %s address 0x%" PRIx64,
             access.direction == FP_WRITING ? "writes" : "reads", access.size, aligned ? "invalid" : "misaligned",
             names[space], space == FP_IN_GLOBAL ? address : (uint32_t)address);
    return NULL;
}
