#include "lib/text/json.h"

#include "lib/support/memory.h"
#include "lib/text/safe.h"

#include <inttypes.h>
#include <stdarg.h>

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        fp_out_of_memory();
    return memory;
}

void fp_json_init(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
}

cJSON *fp_json_string(const char *text)
{
    cJSON *value = cJSON_CreateNull();
    if (text) {
        value->type = cJSON_String;
        value->valuestring = fp_valid_utf8(text);
    }
    return value;
}

cJSON *fp_json_add(cJSON *object, const char *key, cJSON *value)
{
    cJSON_AddItemToObjectCS(object, key, value);
    return value;
}

cJSON *fp_json_add_text(cJSON *object, const char *key, const char *text)
{
    return fp_json_add(object, key, fp_json_string(text));
}

cJSON *fp_json_add_format(cJSON *object, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = fp_vformat(format, arguments);
    va_end(arguments);
    cJSON *value = fp_json_add_text(object, key, text);
    free(text);
    return value;
}

cJSON *fp_json_add_count(cJSON *object, const char *key, uint64_t count)
{
    return fp_json_add(object, key, cJSON_CreateNumber((double)count));
}

cJSON *fp_json_add_address(cJSON *object, const char *key, uint64_t address)
{
    return fp_json_add_format(object, key, "0x%" PRIx64, address);
}

void fp_json_remove(cJSON *object, const char *key)
{
    cJSON *member = fp_json_get(object, key);
    if (member)
        cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
}

cJSON *fp_json_append(cJSON *array, cJSON *value)
{
    cJSON_AddItemToArray(array, value);
    return value;
}

cJSON *fp_json_get(const cJSON *object, const char *key)
{
    /* Most members fail on the first letter, which is far cheaper than a call. */
    FP_JSON_EACH (member, object && object->type & cJSON_Object ? object : NULL)
        if (*member->string == *key && strcmp(member->string, key) == 0)
            return member;
    return NULL;
}

const char *fp_json_as_text(const cJSON *value)
{
    return cJSON_IsString(value) ? value->valuestring : "";
}

uint64_t fp_json_as_count(const cJSON *value)
{
    if (!cJSON_IsNumber(value) || !(value->valuedouble > 0))
        return 0;
    return value->valuedouble < 0x1p64 ? (uint64_t)value->valuedouble : UINT64_MAX;
}

const char *fp_json_text(const cJSON *object, const char *key)
{
    return fp_json_as_text(fp_json_get(object, key));
}

uint64_t fp_json_count(const cJSON *object, const char *key)
{
    return fp_json_as_count(fp_json_get(object, key));
}

bool fp_json_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(fp_json_get(object, key));
}

bool fp_json_is(const cJSON *object, const char *key, const char *text)
{
    return strcmp(fp_json_text(object, key), text) == 0;
}
