#include "lib/report/json/codec.h"

static const cJSON *member(const struct fp_codec *codec, const char *key)
{
    return fp_json_get(codec->object, key);
}

static const cJSON *array(const struct fp_codec *codec, const char *key)
{
    const cJSON *value = member(codec, key);
    return cJSON_IsArray(value) ? value : NULL;
}

bool fp_code_has(const struct fp_codec *codec, const char *key, bool wanted)
{
    if (codec->writer)
        return wanted;
    const cJSON *value = member(codec, key);
    return value && !cJSON_IsNull(value);
}

bool fp_code_unless_null(const struct fp_codec *codec, const char *key, bool wanted)
{
    if (codec->writer && !wanted)
        fp_write_text(codec->writer, key, NULL);
    return fp_code_has(codec, key, wanted);
}

void fp_code_nullable_text(const struct fp_codec *codec, const char *key, const char **text)
{
    if (codec->writer)
        fp_write_text(codec->writer, key, *text);
    else
        *text = fp_store_text(codec->store, cJSON_GetStringValue(member(codec, key)));
}

void fp_code_text(const struct fp_codec *codec, const char *key, const char **text)
{
    fp_code_nullable_text(codec, key, text);
    if (!codec->writer && !*text)
        *text = "";
}

void fp_code_optional_text(const struct fp_codec *codec, const char *key, const char **text)
{
    if (!codec->writer || *text)
        fp_code_nullable_text(codec, key, text);
}

void fp_code_unique_text(const struct fp_codec *codec, const char *key, const char **text)
{
    if (codec->writer)
        fp_write_text(codec->writer, key, *text);
    else
        *text = fp_store_unique_text(codec->store, fp_json_text(codec->object, key));
}

static void code_strings(const struct fp_codec *codec, const char *key, struct fp_strings *set,
                         const char *(*store)(struct fp_store *, const char *))
{
    if (!codec->writer) {
        FP_JSON_EACH (item, array(codec, key))
            if (cJSON_IsString(item))
                fp_strings_add(codec->store, set, store(codec->store, item->valuestring));
        return;
    }
    fp_write_array(codec->writer, key);
    FP_EACH (text, *set)
        fp_write_text(codec->writer, NULL, *text);
    fp_write_end(codec->writer);
}

void fp_code_strings(const struct fp_codec *codec, const char *key, struct fp_strings *set)
{
    code_strings(codec, key, set, fp_store_text);
}

void fp_code_unique_strings(const struct fp_codec *codec, const char *key, struct fp_strings *set)
{
    code_strings(codec, key, set, fp_store_unique_text);
}

void fp_code_flag(const struct fp_codec *codec, const char *key, bool *flag)
{
    if (codec->writer)
        fp_write_flag(codec->writer, key, *flag);
    else
        *flag = fp_json_flag(codec->object, key);
}

void fp_code_count(const struct fp_codec *codec, const char *key, uint64_t *count)
{
    if (codec->writer)
        fp_write_count(codec->writer, key, *count);
    else
        *count = fp_json_count(codec->object, key);
}

static uint32_t as_index(const cJSON *value)
{
    uint64_t count = fp_json_as_count(value);
    return (uint32_t)FP_MIN(count, UINT32_MAX);
}

void fp_code_index(const struct fp_codec *codec, const char *key, uint32_t *index)
{
    if (codec->writer)
        fp_write_count(codec->writer, key, *index);
    else
        *index = as_index(member(codec, key));
}

void fp_code_indexes(const struct fp_codec *codec, const char *key, uint32_t *indexes, size_t count)
{
    if (!codec->writer) {
        size_t read = 0;
        FP_JSON_EACH (item, array(codec, key))
            if (read < count)
                indexes[read++] = as_index(item);
        return;
    }
    fp_write_array(codec->writer, key);
    for (size_t i = 0; i < count; i++)
        fp_write_count(codec->writer, NULL, indexes[i]);
    fp_write_end(codec->writer);
}

void fp_code_number(const struct fp_codec *codec, const char *key, double *number)
{
    if (codec->writer)
        fp_write_number(codec->writer, key, *number);
    else if (cJSON_IsNumber(member(codec, key)))
        *number = member(codec, key)->valuedouble;
}

void fp_code_address(const struct fp_codec *codec, const char *key, uint64_t *address)
{
    if (codec->writer)
        fp_write_address(codec->writer, key, *address);
    else
        *address = strtoull(fp_json_text(codec->object, key), NULL, 16);
}

void fp_code_id(const struct fp_codec *codec, const char *key, uint64_t *id)
{
    if (codec->writer)
        fp_write_id(codec->writer, key, *id);
    else
        *id = strtoull(fp_json_text(codec->object, key), NULL, 10);
}

/* A term starts with its name, so both kinds of table have one at each multiple of `size`. */
static const char *name_at(const void *table, size_t size, size_t index)
{
    return *(const char *const *)((const char *)table + index * size);
}

static unsigned look_up(const cJSON *value, const void *table, size_t count, size_t size, unsigned unknown)
{
    const char *text = fp_json_as_text(value);
    for (unsigned i = 0; i < count; i++) {
        const char *name = name_at(table, size, i);
        if (name ? *name == *text && strcmp(name, text) == 0 : cJSON_IsNull(value))
            return i;
    }
    return unknown;
}

void fp_code_name(const struct fp_codec *codec, const char *key, unsigned *value, const void *table, size_t count,
                  size_t size, unsigned unknown)
{
    if (codec->writer)
        fp_write_text(codec->writer, key, name_at(table, size, *value));
    else
        *value = look_up(member(codec, key), table, count, size, unknown);
}

void fp_code_terms(const struct fp_codec *codec, const char *key, fp_term_set *set, const struct fp_term *terms,
                   size_t count, enum fp_term_order order, unsigned unknown)
{
    if (!codec->writer) {
        FP_JSON_EACH (item, array(codec, key))
            *set |= FP_TERM(look_up(item, terms, count, sizeof *terms, unknown));
        return;
    }
    fp_write_array(codec->writer, key);
    for (fp_term_set rest = *set; rest;) {
        unsigned term = order == FP_BY_NAME ? fp_take_first_term(&rest, terms) : (unsigned)__builtin_ctzll(rest);
        rest &= ~FP_TERM(term);
        fp_write_text(codec->writer, NULL, terms[term].name);
    }
    fp_write_end(codec->writer);
}

void fp_code_object(const struct fp_codec *codec, const char *key, void *item, fp_code_members *members)
{
    if (!codec->writer) {
        members(&(struct fp_codec){.object = member(codec, key), .store = codec->store}, item);
        return;
    }
    fp_write_object(codec->writer, key);
    members(codec, item);
    fp_write_end(codec->writer);
}

/* `pointer` is the address of a pointer to items of any type. Reading gives it `count` new ones. */
static char *items_at(const struct fp_codec *codec, void *pointer, size_t count, size_t size)
{
    char *items = NULL;
    if (codec->writer) {
        memcpy(&items, pointer, sizeof items);
        return items;
    }
    items = fp_arena_zeroed(&codec->store->arena, count, size);
    memcpy(pointer, &items, sizeof items);
    return items;
}

void fp_code_pointer(const struct fp_codec *codec, const char *key, void *pointer, size_t size,
                     fp_code_members *members)
{
    fp_code_object(codec, key, items_at(codec, pointer, 1, size), members);
}

void fp_code_list(const struct fp_codec *codec, const char *key, void *at, size_t *count, size_t size,
                  fp_code_members *members)
{
    if (codec->writer) {
        fp_write_array(codec->writer, key);
        for (size_t i = 0; i < *count; i++)
            fp_code_object(codec, NULL, items_at(codec, at, *count, size) + i * size, members);
        fp_write_end(codec->writer);
        return;
    }
    const cJSON *items = array(codec, key);
    *count = (size_t)cJSON_GetArraySize(items);
    char *next = items_at(codec, at, *count, size);
    FP_JSON_EACH (item, items) {
        members(&(struct fp_codec){.object = item, .store = codec->store}, next);
        next += size;
    }
}
