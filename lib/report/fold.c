#include "lib/report/fold.h"

/* A forest, in which the root of each group is its first item. */
struct fp_grouping {
    uint32_t *parent, item;
    struct fp_interner keys;
    FP_VEC(uint32_t) first_with_key;
};

static uint32_t root_of(struct fp_grouping *grouping, uint32_t item)
{
    while (grouping->parent[item] != item)
        item = grouping->parent[item] = grouping->parent[grouping->parent[item]];
    return item;
}

void fp_group_by(struct fp_grouping *grouping, const void *key, size_t size)
{
    uint32_t number = fp_intern(&grouping->keys, key, size);
    if (number == grouping->first_with_key.count)
        FP_PUSH(grouping->first_with_key) = grouping->item;
    uint32_t a = root_of(grouping, grouping->item), b = root_of(grouping, grouping->first_with_key.at[number]);
    grouping->parent[FP_MAX(a, b)] = FP_MIN(a, b);
}

void fp_group_by_text(struct fp_grouping *grouping, const char *key)
{
    fp_group_by(grouping, key, strlen(key));
}

/* For each item, the first of its group. The caller frees it. */
static uint32_t *find_groups(const char *items, size_t count, size_t size, const struct fp_fold *fold)
{
    struct fp_grouping grouping = {0};
    FP_NEW(grouping.parent, count);
    for (; grouping.item < count; grouping.item++) {
        grouping.parent[grouping.item] = grouping.item;
        fold->keys(&grouping, items + grouping.item * size);
    }
    for (uint32_t i = 0; i < count; i++)
        grouping.parent[i] = root_of(&grouping, i);
    free(grouping.first_with_key.at);
    fp_interner_free(&grouping.keys);
    return grouping.parent;
}

size_t fp_fold(struct fp_store *store, void *items, size_t count, size_t size, const struct fp_fold *fold)
{
    if (count < 2)
        return count;
    char *all = items;
    uint32_t *first = find_groups(all, count, size, fold), *best = fp_alloc(count, sizeof *best);
    for (uint32_t i = 0; i < count; i++)
        if (first[i] == i || (fold->prefer && fold->prefer(all + i * size, all + best[first[i]] * size) < 0))
            best[first[i]] = i;
    for (uint32_t i = 0; fold->absorb && i < count; i++)
        if (best[first[i]] != i)
            fold->absorb(store, all + best[first[i]] * size, all + i * size);
    /* No group's best comes before its first, so none is overwritten before its turn. */
    size_t left = 0;
    for (uint32_t i = 0; i < count; i++)
        if (first[i] == i)
            memmove(all + left++ * size, all + best[i] * size, size);
    free(best);
    free(first);
    fp_sort_stably(items, left, size, fold->order);
    return left;
}

struct ordering {
    int (*order)(const void *, const void *);
};

static int compare_in_place(const void *left, const void *right, void *context)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    int order = ((const struct ordering *)context)->order(a, b);
    return order ? order : FP_COMPARE(a, b);
}

void fp_sort_stably(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    if (count < 2)
        return;
    char *copy = memcpy(fp_alloc(count, size), items, count * size), **sorted = fp_alloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = copy + i * size;
    qsort_r(sorted, count, sizeof *sorted, compare_in_place, &(struct ordering){order});
    for (size_t i = 0; i < count; i++)
        memcpy((char *)items + i * size, sorted[i], size);
    free(sorted);
    free(copy);
}

void fp_absorb_identity(struct fp_store *store, struct fp_identity *identity, const char *location,
                        const struct fp_identity *other, const char *other_location)
{
    fp_strings_unite(store, &identity->aliases, &other->aliases);
    fp_strings_add(store, &identity->aliases, identity->fingerprint);
    fp_strings_add(store, &identity->aliases, other->fingerprint);
    if (strcmp(other->fingerprint, identity->fingerprint) < 0)
        identity->fingerprint = other->fingerprint;
    fp_strings_remove(&identity->aliases, identity->fingerprint);

    fp_strings_unite(store, &identity->also_at, &other->also_at);
    if (strcmp(location, other_location) != 0)
        fp_strings_add(store, &identity->also_at, fp_store_text(store, other_location));
    fp_strings_remove(&identity->also_at, location);
}
