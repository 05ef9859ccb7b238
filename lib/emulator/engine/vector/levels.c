#include "lib/emulator/engine/vector/handlers.h"

extern const struct fp_vector_handlers fp_handlers_baseline, fp_handlers_avx2, fp_handlers_avx512;

#ifdef __x86_64__
unsigned fp_vector_levels(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return 1;
    bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512cd");
    return 2 + has_avx512;
}

const struct fp_vector_handlers *fp_vector_handlers(unsigned level)
{
    return level == 2 ? &fp_handlers_avx512 : level == 1 ? &fp_handlers_avx2 : &fp_handlers_baseline;
}
#else
unsigned fp_vector_levels(void)
{
    return 1;
}

const struct fp_vector_handlers *fp_vector_handlers(unsigned level)
{
    (void)level;
    return &fp_handlers_baseline;
}
#endif
