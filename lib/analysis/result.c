#include "lib/analysis/result.h"

int fp_race_compare(const struct fp_race *a, const struct fp_race *b)
{
    uint64_t keys[2][13];
    for (int side = 0; side < 2; side++) {
        const struct fp_race *race = side ? b : a;
        const struct fp_access *x = &race->accesses[0], *y = &race->accesses[1];
        memcpy(keys[side],
               (uint64_t[]){race->severity, race->kind, x->launch, y->launch, x->block, x->position, x->thread,
                            y->block, y->position, y->thread, x->site, y->site, race->space},
               sizeof keys[side]);
    }
    for (size_t i = 0; i < FP_COUNT(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return FP_COMPARE(keys[0][i], keys[1][i]);
    return 0;
}

void fp_result_free(struct fp_result *result)
{
    FP_EACH (need, result->needs)
        free(need->sites);
    free(result->races.at);
    free(result->needs.at);
    free(result->uses.at);
    free(result->unsupported.at);
    free(result->launches);
    *result = (struct fp_result){0};
}
