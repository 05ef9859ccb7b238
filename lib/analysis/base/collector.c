#include "lib/analysis/base/collector.h"

uint32_t fp_collector_race_index(struct fp_collector *findings, const struct fp_access accesses[2], enum fp_space space)
{
    uint64_t sides[2];
    for (int i = 0; i < 2; i++) {
        bool is_copy = accesses[i].site == FP_HOST_COPY;
        sides[i] =
            (uint64_t)accesses[i].site << 32 | (is_copy ? 0 : findings->trace->launches.at[accesses[i].launch].kernel);
    }
    uint64_t key[3] = {FP_MIN(sides[0], sides[1]), FP_MAX(sides[0], sides[1]), space};
    uint32_t index = fp_intern(&findings->race_keys, key, sizeof key);
    if (index == findings->result.races.count)
        FP_PUSH(findings->result.races) = (struct fp_race){.severity = FP_SEVERITIES};
    return index;
}

void fp_collect_race(struct fp_collector *findings, const struct fp_race *race)
{
    uint32_t index = fp_collector_race_index(findings, race->accesses, race->space);
    struct fp_race *kept = &findings->result.races.at[index];
    uint64_t count = kept->count + race->count;
    uint32_t kinds = kept->kinds | race->kinds;
    bool partly_counted = kept->partly_counted || race->partly_counted;
    if (fp_race_compare(race, kept) < 0)
        *kept = *race;
    kept->count = count;
    kept->kinds = kinds;
    kept->partly_counted = partly_counted;
}

void fp_collect_fault(struct fp_collector *findings, const struct fp_fault *fault)
{
    const struct fp_access *accesses = fault->accesses;
    uint32_t other = accesses[fault->access_count - 1].site;
    uint32_t key[5] = {fault->kind, FP_MIN(accesses[0].site, other), FP_MAX(accesses[0].site, other), fault->space,
                       findings->trace->launches.at[accesses[0].launch].kernel};
    uint32_t index = fp_intern(&findings->fault_keys, key, sizeof key);
    if (index == findings->result.faults.count) {
        FP_PUSH(findings->result.faults) = *fault;
        return;
    }
    struct fp_fault *kept = &findings->result.faults.at[index];
    uint64_t count = kept->count + fault->count;
    if (fp_fault_compare(fault, kept) < 0)
        *kept = *fault;
    kept->count = count;
}

void fp_collect_need(struct fp_collector *findings, const struct fp_need *need)
{
    size_t size = need->site_count * sizeof *need->sites;
    uint32_t *sites = fp_resize(NULL, need->site_count + 1, sizeof *sites);
    memcpy(sites, need->sites, size);
    sites[need->site_count] = need->scope * FP_ORDERS + need->order;
    uint32_t index = fp_intern(&findings->need_keys, sites, size + sizeof *sites);
    if (index == findings->result.needs.count) {
        FP_PUSH(findings->result.needs) = *need;
        findings->result.needs.at[index].sites = sites;
        return;
    }
    free(sites);
    struct fp_need *kept = &findings->result.needs.at[index];
    uint32_t launch = need->pair[0].launch, kept_launch = kept->pair[0].launch;
    if (launch < kept_launch || (launch == kept_launch && need->reason < kept->reason)) {
        sites = kept->sites;
        *kept = *need;
        kept->sites = sites;
    }
}

void fp_collect_use(struct fp_collector *findings, const struct fp_use *use)
{
    struct fp_result *result = &findings->result;
    fp_uses *uses = findings->trace->sites.at[use->site].op == FP_OP_UNSUPPORTED ? &result->unsupported : &result->uses;
    uint32_t *number = fp_map_slot(&findings->use_numbers, use->site, use->kernel);
    if (!*number) {
        FP_PUSH(*uses) = *use;
        *number = (uint32_t)uses->count;
        return;
    }
    struct fp_use *kept = &uses->at[*number - 1];
    kept->executions += use->executions;
    kept->launches += use->launches;
    kept->this_run = FP_MAX(kept->this_run, use->this_run);
    kept->plain_reader = FP_MAX(kept->plain_reader, use->plain_reader);
}

void fp_collector_merge(struct fp_collector *findings, const struct fp_collector *other, uint64_t times)
{
    FP_EACH (race, other->result.races) {
        struct fp_race repeated = *race;
        repeated.count *= times;
        fp_collect_race(findings, &repeated);
    }
    FP_EACH (fault, other->result.faults) {
        struct fp_fault repeated = *fault;
        repeated.count *= times;
        fp_collect_fault(findings, &repeated);
    }
    FP_EACH (need, other->result.needs)
        fp_collect_need(findings, need);
    FP_EACH (use, other->result.uses)
        fp_collect_use(findings, use);
    FP_EACH (use, other->result.unsupported)
        fp_collect_use(findings, use);
    findings->result.records += other->result.records;
}

bool fp_has_race(const struct fp_collector *findings, enum fp_severity severity)
{
    FP_EACH (race, findings->result.races)
        if (race->severity <= severity)
            return true;
    return false;
}

static int compare_races(const void *a, const void *b)
{
    return fp_race_compare(a, b);
}

static int compare_faults(const void *a, const void *b)
{
    return fp_fault_compare(a, b);
}

static int compare_needs(const void *first, const void *second)
{
    const struct fp_need *a = first, *b = second;
    for (uint32_t i = 0; i < a->site_count && i < b->site_count; i++)
        if (a->sites[i] != b->sites[i])
            return FP_COMPARE(a->sites[i], b->sites[i]);
    if (a->site_count != b->site_count)
        return FP_COMPARE(a->site_count, b->site_count);
    return a->scope != b->scope ? FP_COMPARE(a->scope, b->scope) : FP_COMPARE(a->order, b->order);
}

static int compare_uses(const void *first, const void *second)
{
    const struct fp_use *a = first, *b = second;
    return a->site != b->site ? FP_COMPARE(a->site, b->site) : FP_COMPARE(a->kernel, b->kernel);
}

struct fp_result fp_collector_take(struct fp_collector *findings)
{
    struct fp_result result = findings->result;
    findings->result = (struct fp_result){0};
    FP_EACH (race, result.races)
        race->space = fp_space_at(race->space, race->address);
    FP_SORT(result.races, compare_races);
    FP_SORT(result.faults, compare_faults);
    FP_SORT(result.needs, compare_needs);
    FP_SORT(result.uses, compare_uses);
    FP_SORT(result.unsupported, compare_uses);
    return result;
}

void fp_collector_free(struct fp_collector *findings)
{
    fp_result_free(&findings->result);
    fp_interner_free(&findings->race_keys);
    fp_interner_free(&findings->fault_keys);
    fp_interner_free(&findings->need_keys);
    fp_map_free(&findings->use_numbers);
}
