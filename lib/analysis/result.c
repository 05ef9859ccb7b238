#include "lib/analysis/result.h"

static int compare_keys(const uint64_t *a, const uint64_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return FP_COMPARE(a[i], b[i]);
    return 0;
}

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
    return compare_keys(keys[0], keys[1], FP_COUNT(keys[0]));
}

int fp_fault_compare(const struct fp_fault *a, const struct fp_fault *b)
{
    uint64_t keys[2][10];
    for (int side = 0; side < 2; side++) {
        const struct fp_fault *fault = side ? b : a;
        const struct fp_access *x = &fault->accesses[0], *y = &fault->accesses[1];
        memcpy(keys[side],
               (uint64_t[]){fault->severity, fault->kind, x->launch, x->block, x->position, x->thread, x->site, y->site,
                            y->position, fault->space},
               sizeof keys[side]);
    }
    return compare_keys(keys[0], keys[1], FP_COUNT(keys[0]));
}

void fp_result_free(struct fp_result *result)
{
    FP_EACH (need, result->needs)
        free(need->sites);
    free(result->races.at);
    free(result->faults.at);
    free(result->needs.at);
    free(result->uses.at);
    free(result->unsupported.at);
    free(result->launches);
    *result = (struct fp_result){0};
}
