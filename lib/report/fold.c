#include "lib/report/fold.h"

#include "lib/report/terms.h"
#include "lib/support/sort.h"

struct keyed_item {
    char *key;
    cJSON *item;
    size_t index;
};

typedef FP_VEC(struct keyed_item) keyed_items;

static keyed_items detach_items(cJSON *array)
{
    keyed_items items = {0};
    for (size_t i = 0; array->child; i++)
        FP_PUSH(items) = (struct keyed_item){NULL, cJSON_DetachItemViaPointer(array, array->child), i};
    return items;
}

static int compare_keys(const void *left, const void *right)
{
    const struct keyed_item *a = left, *b = right;
    int order = strcmp(a->key, b->key);
    return order ? order : FP_COMPARE(a->index, b->index);
}

void fp_sort_items(cJSON *array, fp_key *key)
{
    if (!array->child || !array->child->next)
        return;
    keyed_items items = detach_items(array);
    FP_EACH (entry, items)
        entry->key = key(entry->item);
    FP_SORT(items, compare_keys);
    FP_EACH (entry, items) {
        fp_json_append(array, entry->item);
        free(entry->key);
    }
    free(items.at);
}

static int compare_values(const void *left, const void *right)
{
    const cJSON *a = ((const struct keyed_item *)left)->item, *b = ((const struct keyed_item *)right)->item;
    int order = strcmp(fp_json_as_text(a), fp_json_as_text(b));
    return order ? order : FP_COMPARE(fp_json_as_count(a), fp_json_as_count(b));
}

void fp_make_set(cJSON *array, const char *except)
{
    keyed_items items = detach_items(array);
    FP_SORT(items, compare_values);
    const struct keyed_item *last = NULL;
    FP_EACH (entry, items) {
        if ((last && compare_values(last, entry) == 0) || (except && !strcmp(except, fp_json_as_text(entry->item)))) {
            cJSON_Delete(entry->item);
        } else {
            fp_json_append(array, entry->item);
            last = entry;
        }
    }
    free(items.at);
}

void fp_move_items(cJSON *to, cJSON *from)
{
    while (cJSON_IsArray(from) && from->child)
        fp_json_append(to, cJSON_DetachItemViaPointer(from, from->child));
}

/* Items that share a key, directly or through others, form a group. Its root is its first item. */
struct groups {
    size_t *parent;
    struct fp_interner keys;
    FP_VEC(size_t) first_with_key;
};

static size_t root_of(struct groups *groups, size_t item)
{
    while (groups->parent[item] != item)
        item = groups->parent[item] = groups->parent[groups->parent[item]];
    return item;
}

static void join_by_key(struct groups *groups, size_t item, const char *key)
{
    if (!*key)
        return;
    uint32_t number = fp_intern(&groups->keys, key, strlen(key));
    if (number == groups->first_with_key.count)
        FP_PUSH(groups->first_with_key) = item;
    size_t a = root_of(groups, item), b = root_of(groups, groups->first_with_key.at[number]);
    groups->parent[FP_MAX(a, b)] = FP_MIN(a, b);
}

static void join_item(struct groups *groups, const struct keyed_item *entry, const struct fp_fold *fold)
{
    join_by_key(groups, entry->index, fold->ignore_folders ? fp_base_name(entry->key) : entry->key);
    if (!fold->located)
        return;
    join_by_key(groups, entry->index, fp_json_text(entry->item, "fingerprint"));
    FP_JSON_EACH (name, fp_json_get(entry->item, "also_at")) {
        const char *text = fp_json_as_text(name);
        join_by_key(groups, entry->index, fold->ignore_folders ? fp_base_name(text) : text);
    }
}

/* Each group comes to stand together, with `index` its root. */
static void arrange_in_groups(keyed_items *items, const struct fp_fold *fold)
{
    struct groups groups = {0};
    FP_NEW(groups.parent, items->count);
    FP_EACH (entry, *items) {
        groups.parent[entry->index] = entry->index;
        entry->key = fold->same(entry->item);
        join_item(&groups, entry, fold);
    }
    struct fp_keyed *order = fp_alloc(items->count, sizeof *order);
    for (size_t i = 0; i < items->count; i++)
        order[i] = (struct fp_keyed){root_of(&groups, i), i};
    fp_sort_keyed(order, items->count);
    struct keyed_item *arranged = fp_alloc(items->count, sizeof *arranged);
    for (size_t i = 0; i < items->count; i++) {
        arranged[i] = items->at[order[i].value];
        arranged[i].index = order[i].key;
    }
    free(items->at);
    items->at = arranged;
    free(order);
    free(groups.parent);
    free(groups.first_with_key.at);
    fp_interner_free(&groups.keys);
}

static cJSON *gather(const struct keyed_item *group, size_t count, const char *member)
{
    cJSON *all = cJSON_CreateArray();
    for (size_t i = 0; i < count; i++)
        fp_move_items(all, fp_json_get(group[i].item, member));
    return all;
}

/* NULL if no item has the member. */
static cJSON *combined(const struct keyed_item *group, size_t count, const struct fp_fold_rule *rule)
{
    double sum = 0;
    bool all = true, any = false;
    enum fp_scope widest = FP_SCOPE_NONE;
    for (size_t i = 0; i < count; i++) {
        const cJSON *value = fp_json_get(group[i].item, rule->member);
        any |= value != NULL;
        sum += (double)fp_json_as_count(value);
        all &= cJSON_IsTrue(value);
        if (rule->combine == FP_WIDEST)
            widest = FP_MAX(widest, fp_scope_of(value));
    }
    if (!any)
        return NULL;
    if (rule->combine == FP_SUM)
        return cJSON_CreateNumber(sum);
    if (rule->combine == FP_ALL)
        return cJSON_CreateBool(all);
    if (rule->combine == FP_WIDEST)
        return fp_json_string(fp_scope_names[widest]);
    cJSON *set = gather(group, count, rule->member);
    fp_make_set(set, NULL);
    return set;
}

static void combine_identities(const struct keyed_item *group, size_t count, const struct keyed_item *best)
{
    cJSON *aliases = gather(group, count, "aliases"), *names = gather(group, count, "also_at");
    const char *least = fp_json_text(best->item, "fingerprint");
    for (size_t i = 0; i < count; i++) {
        const char *fingerprint = fp_json_text(group[i].item, "fingerprint");
        least = strcmp(fingerprint, least) < 0 ? fingerprint : least;
        fp_json_append(aliases, fp_json_string(fingerprint));
        fp_json_append(names, fp_json_string(group[i].key));
    }
    fp_make_set(aliases, least);
    fp_make_set(names, best->key);
    fp_json_set(best->item, "fingerprint", fp_json_string(least));
    fp_json_set(best->item, "aliases", aliases);
    fp_json_set(best->item, "also_at", names);
}

static const struct keyed_item *best_of(const struct keyed_item *group, size_t count, fp_key *key)
{
    const struct keyed_item *best = group;
    char *least = NULL;
    for (size_t i = 0; key && count > 1 && i < count; i++) {
        char *candidate = key(group[i].item);
        if (!least || strcmp(candidate, least) < 0) {
            free(least);
            least = candidate;
            best = &group[i];
        } else {
            free(candidate);
        }
    }
    free(least);
    return best;
}

static cJSON *fold_group(const struct keyed_item *group, size_t count, const struct fp_fold *fold,
                         struct fp_index *renames)
{
    const struct keyed_item *best = best_of(group, count, fold->best);
    for (size_t i = 0; renames && i < count; i++)
        *fp_index_slot(renames, fp_json_text(group[i].item, "fingerprint")) = best->item;
    for (const struct fp_fold_rule *rule = fold->rules; count > 1 && rule && rule->member; rule++) {
        cJSON *value = combined(group, count, rule);
        if (value)
            fp_json_set(best->item, rule->member, value);
    }
    if (fold->located && count > 1)
        combine_identities(group, count, best);
    for (size_t i = 0; i < count; i++) {
        free(group[i].key);
        if (&group[i] != best)
            cJSON_Delete(group[i].item);
    }
    return best->item;
}

void fp_fold(cJSON *array, const struct fp_fold *fold, struct fp_index *renames)
{
    keyed_items items = detach_items(array);
    arrange_in_groups(&items, fold);
    for (size_t first = 0, end; first < items.count; first = end) {
        for (end = first + 1; end < items.count && items.at[end].index == items.at[first].index;)
            end++;
        fp_json_append(array, fold_group(&items.at[first], end - first, fold, renames));
    }
    free(items.at);
}
