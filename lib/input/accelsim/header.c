#include "lib/input/accelsim/header.h"

#include "lib/io/digits.h"

#include <strings.h>

const char *fp_sass_value(const char *text, const char *key)
{
    size_t length = strlen(key);
    if (strncasecmp(text, key, length) != 0)
        return NULL;
    text += length + strspn(text + length, " \t");
    return *text == '=' ? text + 1 + strspn(text + 1, " \t") : NULL;
}

bool fp_sass_numbers(const char *value, const char *end, uint32_t *numbers, unsigned count)
{
    if (*value == '(' && end[-1] == ')') {
        value++;
        end--;
    }
    for (unsigned i = 0; i < count; i++) {
        uint64_t number;
        if ((i && *value++ != ',') || !(value = fp_scan_decimal(value + strspn(value, " \t"), &number)) ||
            number > UINT32_MAX)
            return false;
        numbers[i] = (uint32_t)number;
        value += strspn(value, " \t");
    }
    return value >= end;
}

/* Before 2022 a stream's handle was printed as a signed 32-bit number. */
static bool parse_handle(const char *value, const char *end, uint64_t *handle)
{
    bool negative = *value == '-';
    if (fp_scan_integer(value + negative, handle) != end)
        return false;
    *handle = negative ? (uint32_t)(0 - *handle) : *handle;
    return true;
}

static bool is_early_nvbit(const char *version, const char *end)
{
    size_t length = (size_t)(end - version);
    return end > version && (length == 3 || (length > 3 && version[3] == '.' && version[2] < '5')) &&
           strncmp(version, "1.", 2) == 0 && version[2] <= '5';
}

static bool parse_value(struct fp_sass_header *header, const char *text, const char *end)
{
    const char *value;
    uint64_t version = 0;
    if ((value = fp_sass_value(text, "kernel name"))) {
        free(header->kernel);
        header->kernel = fp_format("%.*s", value < end ? (int)(end - value) : 0, value);
    } else if ((value = fp_sass_value(text, "nvbit version"))) {
        header->early_nvbit = is_early_nvbit(value, end);
    } else if ((value = fp_sass_value(text, "accelsim tracer version"))) {
        header->has_immediates = fp_scan_decimal(value, &version) && version >= 4;
        return version;
    }
    if ((value = fp_sass_value(text, "kernel id")))
        return fp_scan_decimal(value, &header->id) == end;
    if ((value = fp_sass_value(text, "grid dim")))
        return fp_sass_numbers(value, end, header->grid, 3);
    if ((value = fp_sass_value(text, "block dim")))
        return fp_sass_numbers(value, end, header->block, 3);
    if ((value = fp_sass_value(text, "binary version")))
        return fp_sass_numbers(value, end, &header->sm, 1);
    if ((value = fp_sass_value(text, "cuda stream id")))
        return parse_handle(value, end, &header->stream);
    if ((value = fp_sass_value(text, "shmem base_addr")))
        return fp_scan_integer(value, &header->shared_base) == end;
    if ((value = fp_sass_value(text, "local mem base_addr")))
        return fp_scan_integer(value, &header->local_base) == end;
    return true;
}

bool fp_sass_header_line(struct fp_sass_header *header, const struct fp_line *line, struct fp_error *err)
{
    size_t length = (size_t)(line->end - line->text);
    return parse_value(header, line->text + 1, line->end) ||
           fp_fail(err, "cannot read the value in \"%.*s\"", (int)FP_MIN(length, 80), line->text);
}

bool fp_sass_header_check(const struct fp_sass_header *header, struct fp_error *err)
{
    const char *missing = !header->kernel     ? "kernel name"
                          : !header->grid[0]  ? "grid dim"
                          : !header->block[0] ? "block dim"
                                              : NULL;
    return !missing || fp_fail(err, "the header of an Accel-Sim kernel file needs a line \"-%s = ...\"", missing);
}
