#include "lib/analysis/base/known_errors.h"

static uint64_t mix(uint64_t hash, uint64_t number)
{
    return fp_hash((uint64_t[]){hash, number}, 2 * sizeof hash);
}

uint64_t fp_statement_of(const struct fp_trace *trace, uint32_t site, uint32_t launch)
{
    if (site == FP_HOST_COPY)
        return 0;
    const struct fp_site *defined = &trace->sites.at[site];
    uint32_t key[] = {trace->launches.at[launch].kernel, defined->op, defined->order, defined->scope,
                      defined->depth ? UINT32_MAX : site};
    uint64_t hash = mix(fp_hash(key, sizeof key), fp_hash(defined->function, strlen(defined->function)));
    for (const struct fp_frame *frame = defined->stack; frame < defined->stack + defined->depth; frame++)
        hash = mix(hash + frame->line, fp_hash(frame->file, strlen(frame->file)));
    return hash;
}

static uint64_t pair_of(uint64_t a, uint64_t b)
{
    return FP_MIN(a, b) * 0x9e3779b97f4a7c15ULL + FP_MAX(a, b);
}

bool fp_learn_errors(struct fp_known_errors *known, const struct fp_collector *sample)
{
    size_t before = known->races.count;
    FP_EACH (race, sample->result.races) {
        const struct fp_access *a = &race->accesses[0], *b = &race->accesses[1];
        bool is_volatile = race->severity == FP_WARNING && race->volatile_data && race->space == FP_SPACE_SHARED;
        if (race->severity != FP_ERROR && !is_volatile)
            continue;
        uint64_t pair = pair_of(fp_statement_of(known->trace, a->site, a->launch),
                                fp_statement_of(known->trace, b->site, b->launch));
        *fp_map_slot(is_volatile ? &known->volatile_pairs : &known->pairs, pair, race->space) = 1;
        known->spaces |= 1U << race->space;
        FP_PUSH(known->races) = *race;
        known->races.at[known->races.count - 1].partly_counted = true;
    }
    return known->races.count > before;
}

bool fp_is_known_error(const struct fp_known_errors *known, uint64_t statement, uint64_t other, enum fp_space space)
{
    return fp_map_get(&known->pairs, pair_of(statement, other), space);
}

bool fp_is_known_volatile_race(const struct fp_known_errors *known, uint64_t statement, uint64_t other,
                               enum fp_space space)
{
    return fp_map_get(&known->volatile_pairs, pair_of(statement, other), space);
}

void fp_known_errors_free(struct fp_known_errors *known)
{
    free(known->races.at);
    fp_map_free(&known->pairs);
    fp_map_free(&known->volatile_pairs);
    *known = (struct fp_known_errors){.trace = known->trace};
}
