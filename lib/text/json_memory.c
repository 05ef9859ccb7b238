/* Where cJSON's memory comes from. */
#include "lib/support/memory.h"
#include "lib/text/json.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, MOST_SLABS = 96, MOST_DISCARDED = 8 };

/* Each slab is a quarter as large as all before it, so that there are few to search. */
static struct {
    struct slab {
        char *start;
        size_t size;
    } slabs[MOST_SLABS];
    size_t slab_count, used, total;
    bool active;
    cJSON *volatile discarded[MOST_DISCARDED]; /* still reachable, for leak checkers */
    size_t discarded_count;
} bulk;

static void *checked(void *memory)
{
    if (!memory)
        fp_out_of_memory();
    return memory;
}

static void *allocate_in_bulk(size_t size)
{
    size = (size + _Alignof(cJSON) - 1) & ~(_Alignof(cJSON) - 1);
    if (!bulk.slab_count || size > bulk.slabs[bulk.slab_count - 1].size - bulk.used) {
        size_t room = (FP_MAX(size, bulk.total / 4) / HUGE_PAGE + 1) * HUGE_PAGE;
        char *start = checked(bulk.slab_count < MOST_SLABS ? aligned_alloc(HUGE_PAGE, room) : NULL);
        madvise(start, room, MADV_HUGEPAGE);
        bulk.slabs[bulk.slab_count++] = (struct slab){start, room};
        bulk.total += room;
        bulk.used = 0;
    }
    bulk.used += size;
    return bulk.slabs[bulk.slab_count - 1].start + bulk.used - size;
}

static void *allocate(size_t size)
{
    return bulk.active ? allocate_in_bulk(size) : checked(malloc(size));
}

static void release(void *memory)
{
    for (size_t i = bulk.slab_count; i--;)
        if ((uintptr_t)memory - (uintptr_t)bulk.slabs[i].start < bulk.slabs[i].size)
            return;
    free(memory);
}

void fp_json_init(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

void fp_json_begin_bulk(void)
{
    bulk.active = true;
}

void fp_json_end_bulk(void)
{
    bulk.active = false;
}

void fp_json_discard(cJSON *document)
{
    if (bulk.slab_count && bulk.discarded_count < MOST_DISCARDED)
        bulk.discarded[bulk.discarded_count++] = document;
    else
        cJSON_Delete(document);
}
