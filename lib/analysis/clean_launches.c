#include "lib/analysis/clean_launches.h"

#include "lib/analysis/faults/faults.h"

enum { MOST_LAUNCHES = 1 << 13, MOST_HULLS = 1 << 16 };

/* The parts of a launch with turns hold their sequence numbers, which no other launch has. */
static bool may_repeat(const struct fp_launch_job *job)
{
    const struct fp_launch_entry *entry = &job->trace->launches.at[job->launch];
    return entry->parts && entry->first_turn > entry->last_turn && entry->end && !entry->end->error &&
           job->shard.count <= 1;
}

static bool have_same_shape(const struct fp_launch *a, const struct fp_launch *b)
{
    return !memcmp(a->grid, b->grid, sizeof a->grid) && !memcmp(a->block, b->block, sizeof a->block) &&
           !memcmp(a->cluster, b->cluster, sizeof a->cluster) && a->sampled == b->sampled &&
           a->shared_known == b->shared_known && a->shared_start == b->shared_start &&
           a->shared_bytes == b->shared_bytes;
}

static bool have_same_parts(const struct fp_part *a, const struct fp_part *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (a->checksum != b->checksum || a->size != b->size || a->raw_size != b->raw_size ||
            a->segments != b->segments || a->records != b->records || a->blocks.first != b->blocks.first ||
            a->blocks.last != b->blocks.last)
            return false;
    return !a && !b;
}

static uint64_t key_of(const struct fp_launch_entry *entry)
{
    uint64_t key = 0;
    for (const struct fp_part *part = entry->parts; part; part = part->next)
        key += part->checksum;
    return key;
}

void fp_remember_if_clean(struct fp_clean_launches *clean, const struct fp_launch_job *job)
{
    const struct fp_launch_entry *entry = &job->trace->launches.at[job->launch];
    const struct fp_result *found = &job->findings.result;
    if (!may_repeat(job) || job->damaged || job->may_communicate || found->races.count || found->faults.count ||
        found->needs.count || found->uses.count || found->unsupported.count)
        return;
    if (clean->all.count >= MOST_LAUNCHES || clean->hulls.count >= MOST_HULLS) {
        fp_map_clear(&clean->numbers);
        clean->all.count = clean->hulls.count = 0;
    }
    FP_PUSH(clean->all) =
        (struct fp_clean_launch){job->launch, clean->hulls.count, clean->hulls.count + job->hulls.count};
    *fp_map_slot(&clean->numbers, key_of(entry), entry->kernel) = (uint32_t)clean->all.count;
    FP_EACH (hull, job->hulls)
        FP_PUSH(clean->hulls) = *hull;
}

bool fp_repeat_clean_launch(const struct fp_clean_launches *clean, struct fp_launch_job *job)
{
    const struct fp_launch_entry *entries = job->trace->launches.at, *entry = &entries[job->launch];
    uint32_t number = may_repeat(job) ? fp_map_get(&clean->numbers, key_of(entry), entry->kernel) : 0;
    if (!number)
        return false;
    const struct fp_clean_launch *known = &clean->all.at[number - 1];
    if (!have_same_shape(entry->launch, entries[known->launch].launch) ||
        !have_same_parts(entry->parts, entries[known->launch].parts))
        return false;
    for (size_t i = known->first_hull; i < known->end_hull; i++)
        if (!fp_hull_is_in_bounds(job->memory, job->launch, clean->hulls.at[i].bytes))
            return false;
    if (!fp_launch_is_intact(job->trace, job->launch))
        return false;
    job->findings.result.records = entry->records;
    job->hulls.at = fp_resize(NULL, job->hulls.capacity = known->end_hull - known->first_hull, sizeof *job->hulls.at);
    for (size_t i = known->first_hull; i < known->end_hull; i++)
        job->hulls.at[job->hulls.count++] = clean->hulls.at[i];
    return true;
}

void fp_clean_launches_free(struct fp_clean_launches *clean)
{
    fp_map_free(&clean->numbers);
    free(clean->all.at);
    free(clean->hulls.at);
}
