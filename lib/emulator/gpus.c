#include "lib/emulator/gpus.h"

#include <stdio.h>
#include <strings.h>

const struct fp_gpu_model fp_gpu_models[] = {{70, 80, 2048, 32, 96, 6},      {72, 8, 2048, 32, 96, 1},
                                             {75, 40, 1024, 16, 64, 4},      {80, 108, 2048, 32, 164, 40},
                                             {86, 84, 1536, 16, 100, 6},     {87, 16, 1536, 16, 164, 4},
                                             {89, 128, 1536, 24, 100, 72},   {90, 132, 2048, 32, 228, 50},
                                             {100, 148, 2048, 32, 228, 126}, {103, 148, 2048, 32, 228, 126},
                                             {110, 20, 1536, 24, 228, 32},   {120, 170, 1536, 24, 100, 96},
                                             {121, 48, 1536, 24, 100, 24},   {0}};

const struct fp_gpu_model *fp_gpu_model(const char *arch)
{
    for (const struct fp_gpu_model *model = fp_gpu_models; model->sm; model++) {
        char name[16];
        int length = snprintf(name, sizeof name, "sm_%u", model->sm);
        if (strncasecmp(arch, name, (size_t)length) != 0)
            continue;
        const char *suffix = arch + length;
        if (!*suffix || (model->sm >= 90 && strcasecmp(suffix, "a") == 0) ||
            (model->sm >= 100 && strcasecmp(suffix, "f") == 0))
            return model;
    }
    return NULL;
}
