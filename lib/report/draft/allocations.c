#include "lib/report/draft/allocations.h"

#include <search.h>

/* Ranges that overlap are equal, and the tree holds no two that do. */
static int compare_ranges(const void *left, const void *right)
{
    const struct fp_alloc *a = left, *b = right;
    if (a->address < b->address)
        return b->address - a->address < a->size ? 0 : -1;
    return a->address - b->address < b->size ? 0 : 1;
}

static void remove_overlapping(struct fp_allocations *live, const struct fp_alloc *range)
{
    while (tfind(range, &live->tree, compare_ranges))
        tdelete(range, &live->tree, compare_ranges);
}

void fp_allocations_advance(struct fp_allocations *live, size_t event)
{
    for (; live->next_event < event; live->next_event++) {
        const struct fp_event *next = &live->trace->events.at[live->next_event];
        if (next->type == FP_EVENT_FREE)
            remove_overlapping(live, &(struct fp_alloc){.address = next->free.address, .size = 1});
        if (next->type != FP_EVENT_ALLOC || !next->alloc.size)
            continue;
        live->any = true;
        remove_overlapping(live, &next->alloc);
        if (!tsearch(&next->alloc, &live->tree, compare_ranges))
            fp_out_of_memory();
    }
}

const struct fp_alloc *fp_allocation_at(const struct fp_allocations *live, uint64_t address)
{
    const struct fp_alloc **found =
        tfind(&(struct fp_alloc){.address = address, .size = 1}, &live->tree, compare_ranges);
    return found ? *found : NULL;
}

const struct fp_alloc *fp_store_allocation_at(struct fp_store *store, const struct fp_allocations *live,
                                              uint64_t address)
{
    const struct fp_alloc *found = fp_allocation_at(live, address);
    if (!found)
        return NULL;
    struct fp_alloc copy;
    memset(&copy, 0, sizeof copy);
    copy.address = found->address;
    copy.size = found->size;
    copy.memory = found->memory;
    copy.name = fp_store_text(store, found->name);
    return fp_store_shared(store, &copy, sizeof copy);
}

static void keep(void *borrowed)
{
    (void)borrowed;
}

void fp_allocations_free(struct fp_allocations *live)
{
    tdestroy(live->tree, keep);
    live->tree = NULL;
}
