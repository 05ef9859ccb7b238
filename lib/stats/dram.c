#include "lib/stats/dram.h"

#include "lib/support/memory.h"

#include <strings.h>

const struct fp_dram_model fp_default_dram = {.channels = 32, .banks = 16, .interleave = 256, .row = 1024};

static bool apply(struct fp_dram_model *model, const char *text, size_t length, struct fp_error *err)
{
    const struct setting {
        const char *start;
        uint32_t *value;
        bool is_size;
    } settings[] = {{"channels=", &model->channels, false},
                    {"banks=", &model->banks, false},
                    {"interleave=", &model->interleave, true},
                    {"row=", &model->row, true}};
    for (const struct setting *setting = settings; setting < settings + FP_COUNT(settings); setting++) {
        if (strncasecmp(text, setting->start, strlen(setting->start)) != 0)
            continue;
        char *end;
        unsigned long value = strtoul(text + strlen(setting->start), &end, 10);
        bool fits = setting->is_size ? value >= 128 && value <= 1 << 30 && !(value & (value - 1)) : value - 1 < 256;
        *setting->value = (uint32_t)value;
        return (fits && end == text + length) ||
               fp_fail(err, "'%.*s' needs %s", (int)length, text,
                       setting->is_size ? "a number of bytes that is a power of two, from 128"
                                        : "a number from 1 to 256");
    }
    return fp_fail(err, "'%.*s' is none of channels=N, banks=N, interleave=BYTES and row=BYTES", (int)length, text);
}

bool fp_dram_configure(struct fp_dram_model *model, const char *text, struct fp_error *err)
{
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        if (!apply(model, text, length, err))
            return false;
        text += length;
    } while (*text++);
    return true;
}
