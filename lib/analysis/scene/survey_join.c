#include "lib/analysis/scene/survey.h"

static void join_cell(const struct fp_scene *scene, struct fp_cell *cell, const struct fp_cell *later)
{

    if (cell->spread < FP_SCOPE_GPU) {
        cell->spread = (uint8_t)fp_scope_between(scene, cell->first.block, later->first.block);
        cell->farthest = later->first;
    }
    cell->meddled |= later->meddled || (cell->taken && later->taken && cell->free_value != later->free_value);
    cell->free_value = later->taken ? later->free_value : cell->free_value;
    cell->taken |= later->taken;
    cell->written |= later->written;
    cell->atomic |= later->atomic;
    cell->has_volatile |= later->has_volatile;
    cell->stored |= later->stored;
    cell->spun |= later->spun;
    cell->lock |= later->lock;
}

void fp_survey_join(struct fp_survey *survey, struct fp_survey *part, uint32_t first, uint32_t end)
{
    const struct fp_scene *scene = survey->scene;
    uint32_t *numbers = fp_arena_take(&survey->arena, part->cells.count, sizeof *numbers);
    FP_EACH (cell, part->cells) {
        const struct fp_step *step = fp_place_step(cell->first);
        struct fp_operand address = fp_step_address(cell->first.segment, step);
        uint32_t *number = fp_map_slot(&survey->cell_numbers, fp_operand_at(&address, step->mask, cell->first.lane),
                                       fp_memory_tag(&scene->blocks.at[cell->first.block], step->space));
        if (*number) {
            join_cell(scene, &survey->cells.at[*number - 1], cell);
        } else {
            FP_PUSH(survey->cells) = *cell;
            *number = (uint32_t)survey->cells.count;
        }
        numbers[cell - part->cells.at] = *number - 1;
    }
    for (uint32_t block = first; block < end; block++)
        survey->blocks[block].cell_numbers = numbers;
    FP_EACH (section, part->sections) {
        section->cell = numbers[section->cell];
        FP_PUSH(survey->sections) = *section;
    }
    for (size_t i = 0; i < part->locking_sites.capacity; i++)
        if (part->locking_sites.entries[i].value)
            *fp_map_slot(&survey->locking_sites, part->locking_sites.entries[i].key, 0) = 1;
    fp_arena_absorb(&survey->arena, &part->arena);
}
