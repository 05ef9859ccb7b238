#include "lib/analysis/schedule/prepass.h"

static void join_sync_var(const struct fp_block_set *block_set, struct fp_sync_var *sync_var,
                          const struct fp_sync_var *later)
{

    if (sync_var->spread < FP_SCOPE_GPU) {
        sync_var->spread = (uint8_t)fp_scope_between(block_set, sync_var->first.block, later->first.block);
        sync_var->farthest = later->first;
    }
    sync_var->meddled |=
        later->meddled || (sync_var->taken && later->taken && sync_var->free_value != later->free_value);
    sync_var->free_value = later->taken ? later->free_value : sync_var->free_value;
    sync_var->taken |= later->taken;
    sync_var->written |= later->written;
    sync_var->atomic |= later->atomic;
    sync_var->beyond_counting |= later->beyond_counting;
    sync_var->has_volatile |= later->has_volatile;
    sync_var->orders |= later->orders;
    sync_var->stored |= later->stored;
    sync_var->spun |= later->spun;
    sync_var->lock |= later->lock;
}

void fp_prepass_join(struct fp_prepass *prepass, struct fp_prepass *part, uint32_t first, uint32_t end)
{
    const struct fp_block_set *block_set = prepass->block_set;
    uint32_t *numbers = fp_arena_take(&prepass->arena, part->sync_vars.count, sizeof *numbers);
    FP_EACH (sync_var, part->sync_vars) {
        const struct fp_step *step = fp_place_step(sync_var->first);
        struct fp_operand address = fp_step_address(sync_var->first.segment, step);
        uint32_t *number =
            fp_map_slot(&prepass->sync_var_numbers, fp_operand_at(&address, step->mask, sync_var->first.lane),
                        fp_memory_tag(&block_set->blocks.at[sync_var->first.block], step->space));
        if (*number) {
            join_sync_var(block_set, &prepass->sync_vars.at[*number - 1], sync_var);
        } else {
            FP_PUSH(prepass->sync_vars) = *sync_var;
            *number = (uint32_t)prepass->sync_vars.count;
        }
        numbers[sync_var - part->sync_vars.at] = *number - 1;
    }
    for (uint32_t block = first; block < end; block++)
        prepass->blocks[block].sync_var_numbers = numbers;
    FP_EACH (section, part->sections) {
        section->sync_var = numbers[section->sync_var];
        FP_PUSH(prepass->sections) = *section;
    }
    for (size_t i = 0; i < part->locking_sites.capacity; i++)
        if (part->locking_sites.entries[i].value)
            *fp_map_slot(&prepass->locking_sites, part->locking_sites.entries[i].key, 0) = 1;
    fp_arena_absorb(&prepass->arena, &part->arena);
}
