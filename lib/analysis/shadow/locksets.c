#include "lib/analysis/shadow/locksets.h"

void fp_held_init(struct fp_held *held, const struct fp_prepass *prepass)
{
    *held = (struct fp_held){.prepass = prepass};
    if (!prepass->sections.count)
        return;
    FP_NEW(held->warps, prepass->block_set->warp_count);
    FP_NEW(held->next_open, prepass->sections.count);
    for (size_t i = prepass->sections.count; i--;)
        held->warps[prepass->sections.at[i].warp].next = (uint32_t)i;
}

void fp_held_free(struct fp_held *held)
{
    free(held->warps);
    free(held->next_open);
    free(held->locks.at);
}

static void add_lock(struct fp_held *held, fp_lockset *set, struct fp_held_lock lock)
{
    /* A list must be contiguous, so it moves to the end as it grows. */
    size_t first = held->locks.count;
    for (size_t i = *set; i; i = held->locks.at[i - 1].last ? 0 : i + 1) {
        struct fp_held_lock earlier = held->locks.at[i - 1];
        earlier.last = false;
        FP_PUSH(held->locks) = earlier;
    }
    FP_PUSH(held->locks) = lock;
    if (held->locks.count >= UINT32_MAX)
        fp_out_of_memory();
    *set = (fp_lockset)first + 1;
}

uint32_t fp_open_sections(struct fp_held *held, const struct fp_action *action)
{
    if (!held->warps)
        return 0;
    const struct fp_prepass *prepass = held->prepass;
    const struct fp_section *sections = prepass->sections.at;
    uint32_t number = prepass->block_set->blocks.at[action->block].first_warp + action->step->warp;
    uint64_t position = fp_position(action->segment, action->step);
    struct fp_warp_sections *warp = &held->warps[number];
    for (; warp->next < prepass->sections.count && sections[warp->next].warp == number &&
           sections[warp->next].from < position;
         warp->next++) {
        held->next_open[warp->next] = warp->open;
        warp->open = warp->next + 1;
    }
    for (uint32_t *link = &warp->open; *link;) {
        if (sections[*link - 1].to < position)
            *link = held->next_open[*link - 1];
        else
            link = &held->next_open[*link - 1];
    }
    return warp->open;
}

void fp_held_at(struct fp_held *held, const struct fp_action *action, fp_lockset sets[32])
{
    FP_EACH_LANE (lane, action->checked)
        sets[lane] = 0;
    for (uint32_t open = fp_open_sections(held, action); open; open = held->next_open[open - 1]) {
        const struct fp_section *section = &held->prepass->sections.at[open - 1];
        uint64_t position = fp_position(action->segment, action->step);
        fp_lockset alone = 0;
        FP_EACH_LANE (lane, position < section->to ? section->mask & action->checked : 0) {
            struct fp_held_lock lock = {section->sync_var, open - 1, (uint8_t)fp_section_cover(section, position),
                                        true};
            if (!sets[lane] && !alone)
                add_lock(held, &alone, lock);
            if (sets[lane])
                add_lock(held, &sets[lane], lock);
            else
                sets[lane] = alone;
        }
    }
}

int fp_common_cover(const struct fp_held *held, fp_lockset a, fp_lockset b)
{
    int cover = -1;
    FP_EACH_HELD (in_a, held, a)
        FP_EACH_HELD (in_b, held, b)
            if (in_a->sync_var == in_b->sync_var)
                cover = FP_MAX(cover, FP_MIN(in_a->cover, in_b->cover));
    return cover;
}

static bool includes(const struct fp_held *held, fp_lockset set, fp_lockset part)
{
    FP_EACH_HELD (lock, held, part) {
        const struct fp_held_lock *same = fp_held_lock(held, set, lock->sync_var);
        if (!same || same->cover != lock->cover)
            return false;
    }
    return true;
}

bool fp_same_locks(const struct fp_held *held, fp_lockset a, fp_lockset b)
{
    return a == b || (includes(held, a, b) && includes(held, b, a));
}
