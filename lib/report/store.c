#include "lib/report/store.h"

#include "lib/support/search.h"
#include "lib/text/safe.h"

const void *fp_store_shared(struct fp_store *store, const void *bytes, size_t size)
{
    uint32_t number = fp_intern(&store->shared, bytes, size);
    return store->shared.items.at[number].bytes;
}

static const char *own_copy(struct fp_store *store, const char *text)
{
    return fp_arena_copy(&store->arena, text, strlen(text) + 1);
}

static const char *shared_copy(struct fp_store *store, const char *text)
{
    return fp_store_shared(store, text, strlen(text));
}

static const char *valid_copy(struct fp_store *store, const char *text,
                              const char *(*copy)(struct fp_store *, const char *))
{
    if (!text)
        return NULL;
    unsigned char bits = 0;
    for (const char *at = text; *at; at++)
        bits |= (unsigned char)*at;
    char *valid = bits < 0x80 ? NULL : fp_valid_utf8(text);
    text = copy(store, valid ? valid : text);
    free(valid);
    return text;
}

const char *fp_store_text(struct fp_store *store, const char *text)
{
    return valid_copy(store, text, shared_copy);
}

const char *fp_store_unique_text(struct fp_store *store, const char *text)
{
    return valid_copy(store, text, own_copy);
}

const char *fp_store_format(struct fp_store *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = fp_vformat(format, arguments);
    va_end(arguments);
    const char *stored = fp_store_unique_text(store, text);
    free(text);
    return stored;
}

void fp_store_absorb(struct fp_store *store, struct fp_store *other)
{
    fp_arena_absorb(&store->arena, &other->arena);
    fp_arena_absorb(&store->arena, &other->shared.copies);
    fp_store_free(other);
}

void fp_store_free(struct fp_store *store)
{
    fp_arena_free(&store->arena);
    fp_interner_free(&store->shared);
    *store = (struct fp_store){0};
}

/* Whether the set has it. *index is where it stands, or would. */
static bool find_string(const struct fp_strings *set, const char *text, size_t *index)
{
    size_t i;
    FP_LOWER_BOUND(i, set->count, strcmp(set->at[i], text) < 0);
    *index = i;
    return i < set->count && strcmp(set->at[i], text) == 0;
}

void fp_strings_add(struct fp_store *store, struct fp_strings *set, const char *text)
{
    size_t index;
    if (find_string(set, text, &index))
        return;
    /* The room doubles whenever the count reaches a power of two. */
    if (!(set->count & (set->count - 1))) {
        const char **larger = fp_arena_take(&store->arena, FP_MAX(2 * set->count, 1), sizeof *larger);
        set->at = set->count ? memcpy(larger, set->at, set->count * sizeof *larger) : larger;
    }
    memmove(set->at + index + 1, set->at + index, (set->count++ - index) * sizeof *set->at);
    set->at[index] = text;
}

void fp_strings_unite(struct fp_store *store, struct fp_strings *set, const struct fp_strings *other)
{
    FP_EACH (text, *other)
        fp_strings_add(store, set, *text);
}

void fp_strings_remove(struct fp_strings *set, const char *text)
{
    size_t index;
    if (find_string(set, text, &index))
        memmove(set->at + index, set->at + index + 1, (--set->count - index) * sizeof *set->at);
}

bool fp_strings_have(const struct fp_strings *set, const char *text)
{
    size_t index;
    return find_string(set, text, &index);
}

int fp_compare_text(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}
