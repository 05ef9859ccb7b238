#include "lib/emulator/engine/run/fault.h"

void fp_end_grid(struct fp_grid *grid, enum fp_grid_state state, char *failure)
{
    enum fp_grid_state running = FP_GRID_RUNNING;
    if (atomic_compare_exchange_strong(&grid->state, &running, state))
        grid->failure = failure;
    else
        free(failure);
    grid->engine->step_ends = true;
}

char *fp_describe_thread(const struct fp_grid *grid, const struct fp_warp *warp, unsigned lane)
{
    const struct fp_row *thread = &grid->thread_indexes[3 * warp->index];
    const uint32_t *block = &warp->block->words[FP_CTAID];
    return fp_format("thread (%u,%u,%u) of block (%u,%u,%u)", thread[0].lane[lane], thread[1].lane[lane],
                     thread[2].lane[lane], block[0], block[1], block[2]);
}

const struct fp_uop *fp_fault(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, enum fp_grid_state state,
                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = fp_vformat(format, arguments);
    va_end(arguments);
    char *thread = fp_describe_thread(exec->grid, exec->warp, lane);
    char *place = fp_describe_place(&exec->grid->code->places.at[uop->place]);
    fp_end_grid(exec->grid, state, fp_format("%s %s: %s", thread, cause, place));
    free(cause);
    free(thread);
    free(place);
    exec->stopped = true;
    return NULL;
}
