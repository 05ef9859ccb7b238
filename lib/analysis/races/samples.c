#include "lib/analysis/races/samples.h"

#include "lib/analysis/races/races.h"

enum { LEAST_LAUNCH_RECORDS = 1 << 14, SAMPLE_LANES = 1 << 13, SAMPLE_WORDS = 512 };
/* Samples of clusters have about so many records, and each is taken only of a launch that is many times as large. */
enum { FIRST_SAMPLE_RECORDS = 1 << 10, LAST_SAMPLE_RECORDS = 1 << 15, GROWTH = 32, LEAST_BLOCKS_FOR_ONE = 16 };

bool fp_clusters_stand_alone(unsigned contents)
{
    return (contents & FP_HAS_GLOBAL_STRONG) != FP_HAS_GLOBAL_STRONG &&
           !(contents & (FP_HAS_SWAP | FP_HAS_OPAQUE_SYNC));
}

static void check_sample(const struct fp_loaded_launch *sample, bool check_lanes, struct fp_known_errors *known)
{
    if (!fp_clusters_stand_alone(sample->contents))
        return;
    struct fp_collector found = {.trace = known->trace};
    struct fp_candidates candidates =
        fp_find_candidates(&(struct fp_launch_source){.launch = sample}, known, FP_BY_BARRIERS, NULL);
    struct fp_prefiltered prefiltered;
    fp_prefiltered_start(&prefiltered, sample,
                         (struct fp_check_extent){.known_errors = known, .most_lanes = SAMPLE_LANES, .shard.count = 1});
    fp_prefilter_shared(&prefiltered);
    fp_prefiltered_set_global(&prefiltered, &candidates);
    fp_check_launch(&prefiltered, check_lanes, &found);
    fp_prefiltered_free(&prefiltered);
    fp_candidates_free(&candidates);
    fp_learn_errors(known, &found);
    fp_collector_free(&found);
}

void fp_sample_clusters(struct fp_launch_source *source, bool check_lanes, struct fp_known_errors *known)
{
    const struct fp_loaded_launch *launch = source->launch;
    uint64_t blocks = fp_volume(launch->run.launch->grid), cluster = fp_volume(launch->run.launch->cluster), done = 0;
    if (!fp_clusters_stand_alone(launch->contents))
        return;
    for (uint64_t records = FIRST_SAMPLE_RECORDS;
         records <= LAST_SAMPLE_RECORDS && launch->records >= FP_MAX(GROWTH * records, LEAST_LAUNCH_RECORDS);
         records *= GROWTH) {
        uint64_t end =
            fp_cluster_boundary(launch->run.launch, FP_MAX(blocks / (launch->records / records), 2 * cluster));
        struct fp_loaded_launch sample;
        if (end <= done || end > blocks / LEAST_BLOCKS_FOR_ONE)
            continue;
        done = end;
        if (!source->parts)
            sample = fp_first_blocks(launch, end);
        else if (!fp_source_load(source, &(struct fp_block_range){0, end - 1}, 1, &sample))
            return;
        check_sample(&sample, check_lanes, known);
        fp_launch_unload(&sample);
    }
}

bool fp_sample_candidates(struct fp_prefiltered *prefiltered, bool check_lanes, struct fp_known_errors *known)
{
    enum { PARTS_OF_THE_ORDER = 8 };
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    uint64_t records = loaded->run.trace->launches.at[loaded->run.index].records;
    struct fp_wordset all = prefiltered->global.candidates;
    if (records < LEAST_LAUNCH_RECORDS || fp_wordset_empty(&all) || loaded->contents & FP_HAS_OPAQUE_SYNC)
        return false;
    const struct fp_prepass *prepass = fp_prefiltered_global(prefiltered);
    /* What is read under a lock gives order, so with locks no access can be left out. */
    if (prepass->sections.count)
        return false;
    bool has_all;
    struct fp_check_extent whole = prefiltered->whole.extent;
    prefiltered->global.candidates = fp_wordset_lowest(&all, SAMPLE_WORDS, &has_all);
    prefiltered->whole.extent = (struct fp_check_extent){
        .known_errors = known,
        .shard.count = 1,
        .least_lanes = has_all ? SAMPLE_LANES : 0,
        .most_lanes = SAMPLE_LANES,
        .most_actions = fp_clusters_stand_alone(loaded->contents) ? 0 : records / PARTS_OF_THE_ORDER};
    struct fp_collector found = {.trace = known->trace};
    fp_check_after_prepass(prepass, check_lanes, &found);
    fp_wordset_free(&prefiltered->global.candidates);
    prefiltered->global.candidates = all;
    prefiltered->whole.extent = whole;
    bool learnt = fp_learn_errors(known, &found);
    fp_collector_free(&found);
    return learnt;
}
