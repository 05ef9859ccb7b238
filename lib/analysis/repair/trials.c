#include "lib/analysis/repair/trials.h"

#include "lib/analysis/base/source.h"

/* Work is counted in records replayed. */
enum {
    LEAST_ALLOWANCE = 1 << 18,
    RECORDS_FOR_EACH_MORE = 16,
    TRIAL_COST = 128,
    LAUNCH_COST = 32,
    /* Reading and decoding a record are this much cheaper than replaying it. */
    READ_FOR_EACH = 32,
    LOADED_FOR_EACH = 64,
};
/* The sizes of excerpts, in records. */
enum { SMALL_LAUNCH = 512, BLOCK_RECORDS = 2048, SAMPLE_RECORDS = 2048, WIDE_RECORDS = 8192 };

void fp_trials_init(struct fp_trials *trials, const struct fp_trace *trace, bool check_lanes)
{
    *trials = (struct fp_trials){.trace = trace, .check_lanes = check_lanes, .records = trace->events.count};
    FP_EACH (launch, trace->launches)
        trials->records += launch->records + LAUNCH_COST;
    trials->allowance = LEAST_ALLOWANCE + trials->records / RECORDS_FOR_EACH_MORE;
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_STREAM)
            FP_PUSH(trials->streams) = (size_t)(event - trace->events.at);
}

void fp_trials_free(struct fp_trials *trials)
{
    FP_EACH (bench, trials->benches) {
        FP_EACH (outcome, (*bench)->outcomes) {
            fp_result_free(&(*outcome)->result);

            free(*outcome);
        }
        fp_excerpt_free(&(*bench)->excerpt);
        fp_interner_free(&(*bench)->edit_lists);
        free((*bench)->outcomes.at);
        free(*bench);
    }
    fp_interner_free(&trials->bench_keys);
    free(trials->benches.at);
    free(trials->streams.at);
}

bool fp_spend(struct fp_trials *trials, uint64_t work)
{
    bool enough = work <= trials->allowance;
    trials->allowance -= enough ? work : 0;
    trials->cut_short |= !enough;
    return enough;
}

const struct fp_outcome *fp_try_edits(struct fp_trials *trials, struct fp_bench *bench, const fp_edits *edits)
{
    uint32_t number =
        fp_intern(&bench->edit_lists, edits->count ? (const void *)edits->at : "", edits->count * sizeof *edits->at);
    while (bench->outcomes.count <= number)
        FP_PUSH(bench->outcomes) = fp_alloc(1, sizeof(struct fp_outcome));
    struct fp_outcome *outcome = bench->outcomes.at[number];
    if (outcome->tried)
        return outcome;
    if (!fp_spend(trials, bench->cost))
        return NULL;
    struct fp_edited edited;
    outcome->possible = fp_apply_edits(&bench->excerpt, edits->at, edits->count, &edited) &&
                        fp_replay_edited(&edited, &trials->streams, trials->check_lanes, &outcome->result);
    outcome->tried = true;
    fp_edited_free(&edited);
    return outcome;
}

/* What an excerpt is to hold. It has no padding, as it is hashed. */
struct selection {
    uint64_t extent; /* enum fp_replayed */
    uint64_t first_event, last_event;
    struct side {
        uint64_t launch; /* FP_NO_LAUNCH for a copy */
        uint64_t block, position;
    } sides[2];
    uint64_t first_blocks; /* with BLOCKS: so many of each launch as well */
};

static struct fp_block_range cluster_around(const struct fp_launch *launch, uint64_t block)
{
    uint64_t first = fp_cluster_boundary(launch, block), end = block + 1;
    for (uint64_t step = 1; end < fp_volume(launch->grid) && fp_cluster_boundary(launch, end) == first; step *= 2)
        end += step;
    return (struct fp_block_range){first, end < fp_volume(launch->grid) ? fp_cluster_boundary(launch, end) - 1 : end};
}

static bool add_blocks(struct fp_trials *trials, struct fp_excerpt *excerpt, const struct selection *selection,
                       const struct side *side)
{
    const struct fp_launch_entry *entry = &trials->trace->launches.at[side->launch];
    fp_block_ranges ranges = {0};
    for (int i = 0; i < 2; i++)
        if (selection->sides[i].launch == side->launch)
            FP_PUSH(ranges) = cluster_around(entry->launch, selection->sides[i].block);
    if (fp_cluster_boundary(entry->launch, selection->first_blocks))
        FP_PUSH(ranges) = (struct fp_block_range){0, fp_cluster_boundary(entry->launch, selection->first_blocks) - 1};
    fp_block_ranges_normalize(&ranges);
    struct fp_part_table table;
    struct fp_run run;
    struct fp_error err;
    fp_part_table_init(&table, trials->trace, (uint32_t)side->launch);
    uint64_t decoded = 0;
    struct fp_selection chosen = {.ranges = ranges.at, .range_count = ranges.count};
    for (size_t i = 0; i < table.count; i++)
        decoded += fp_selects_blocks(&chosen, table.parts[i].blocks) ? table.parts[i].records : 0;
    uint64_t blocks = 0;
    FP_EACH (range, ranges)
        blocks += range->last - range->first + 1;
    /* The blocks are held whole, so they must not be far larger than the phases that will be taken from them. */
    bool loaded =
        entry->records / fp_volume(entry->launch->grid) <= 32ULL * FP_MOST_EXCERPT_RECORDS / FP_MAX(blocks, 1) &&
        fp_spend(trials, decoded / LOADED_FOR_EACH) && fp_load_blocks(&table, ranges.at, ranges.count, &run, &err);
    if (loaded)
        fp_excerpt_add(excerpt, &run, &(struct fp_access){.block = side->block, .position = side->position},
                       BLOCK_RECORDS);
    fp_part_table_free(&table);
    free(ranges.at);
    return loaded;
}

static bool add_launch(struct fp_excerpt *excerpt, uint32_t launch)
{
    struct fp_run run;
    struct fp_error err;
    if (!fp_run_load(excerpt->trace, launch, &run, &err))
        return false;
    fp_excerpt_add(excerpt, &run, NULL, 0);
    return true;
}

static bool load(struct fp_trials *trials, struct fp_excerpt *excerpt, const struct selection *selection)
{
    bool ok = true;
    for (uint32_t i = 0; ok && selection->extent == FP_REPLAYED_TRACE && i < trials->trace->launches.count; i++)
        ok = add_launch(excerpt, i);
    for (int i = 0; ok && selection->extent != FP_REPLAYED_TRACE && i < 2; i++) {
        const struct side *side = &selection->sides[i];
        if (side->launch == FP_NO_LAUNCH || (!i && side->launch == selection->sides[1].launch))
            continue;
        ok = selection->extent == FP_REPLAYED_LAUNCH ? add_launch(excerpt, (uint32_t)side->launch)
                                                     : add_blocks(trials, excerpt, selection, side);
    }
    return ok;
}

static void check_unedited(struct fp_trials *trials, struct fp_bench *bench)
{
    struct fp_excerpt *excerpt = &bench->excerpt;
    const struct fp_outcome *outcome = fp_try_edits(trials, bench, &(fp_edits){0});
    if (!outcome || !outcome->possible)
        return;
    bench->unedited = outcome;
    FP_EACH (race, outcome->result.races)
        for (int i = 0; i < 2; i++)
            if (race->accesses[i].site != FP_HOST_COPY && race->kind != FP_KIND_ATOMIC_SCOPE)
                excerpt->sites.at[fp_map_get(&excerpt->site_numbers, race->accesses[i].site, 0) - 1].races = true;
}

/* The analysis follows a strong access lane by lane. */
static uint64_t records_cost(const struct fp_excerpt *excerpt)
{
    enum { STRONG_LANES_FOR_A_RECORD = 16 };
    uint64_t lanes = 0;
    FP_EACH (record, excerpt->records)
        lanes += excerpt->sites.at[record->site].site->traits & FP_STRONG ? fp_lane_count(record->mask) : 0;
    return excerpt->records.count + lanes / STRONG_LANES_FOR_A_RECORD;
}

static struct fp_bench *bench_for(struct fp_trials *trials, const struct selection *selection)
{
    uint64_t events = selection->last_event - selection->first_event + trials->streams.count;
    trials->cut_short |= trials->allowance < TRIAL_COST;
    if (events > FP_MOST_EXCERPT_RECORDS || trials->allowance < TRIAL_COST)
        return NULL;
    uint32_t number = fp_intern(&trials->bench_keys, selection, sizeof *selection);
    if (number == trials->benches.count) {
        struct fp_bench *bench = FP_PUSH(trials->benches) = fp_alloc(1, sizeof *bench);
        bench->extent = (enum fp_replayed)selection->extent;
        bench->excerpt = (struct fp_excerpt){trials->trace, selection->first_event, .last_event = selection->last_event,
                                             .has_all_blocks = bench->extent >= FP_REPLAYED_LAUNCH};
        if (fp_spend(trials, TRIAL_COST) && load(trials, &bench->excerpt, selection) &&
            bench->excerpt.records.count <= FP_MOST_EXCERPT_RECORDS) {
            fp_excerpt_finish(&bench->excerpt);
            bench->cost = TRIAL_COST + records_cost(&bench->excerpt) + bench->excerpt.sites.count + events +
                          LAUNCH_COST * bench->excerpt.runs.count;
            check_unedited(trials, bench);
        }
        if (!bench->unedited) {
            fp_excerpt_free(&bench->excerpt);
            bench->excerpt = (struct fp_excerpt){0};
        }
    }
    struct fp_bench *bench = trials->benches.at[number];
    /* Its user will read its races and its records a few times. */
    return bench->unedited && fp_spend(trials, (bench->cost + bench->unedited->result.races.count) / READ_FOR_EACH)
               ? bench
               : NULL;
}

/* The race's launches whole if they have at most so many records, and else its blocks. */
static struct selection select_for(const struct fp_trials *trials, const struct fp_race *race, uint64_t most)
{
    const struct fp_trace *trace = trials->trace;
    if (trials->records <= most)
        return (struct selection){FP_REPLAYED_TRACE, .last_event = trace->events.count - 1};
    struct selection selection = {FP_REPLAYED_BLOCKS, .first_event = UINT64_MAX};
    uint64_t records = 0;
    for (int i = 0; i < 2; i++) {
        const struct fp_access *access = &race->accesses[i];
        const struct fp_launch_entry *entry = access->site == FP_HOST_COPY ? NULL : &trace->launches.at[access->launch];
        bool is_long = entry && entry->records / fp_volume(entry->launch->grid) > BLOCK_RECORDS;
        selection.sides[i] = entry ? (struct side){access->launch, access->block, is_long ? access->position : 0}
                                   : (struct side){.launch = FP_NO_LAUNCH};
        selection.first_event = FP_MIN(selection.first_event, entry ? entry->event : access->position);
        selection.last_event = FP_MAX(selection.last_event, entry ? entry->event : access->position);
        records += entry && (!i || selection.sides[0].launch != access->launch) ? entry->records : 0;
    }
    if (selection.sides[0].launch > selection.sides[1].launch) {
        struct side first = selection.sides[1];
        selection.sides[1] = selection.sides[0];
        selection.sides[0] = first;
    }
    if (records <= most) {
        selection.extent = FP_REPLAYED_LAUNCH;
        for (int i = 0; i < 2; i++)
            selection.sides[i] = (struct side){.launch = selection.sides[i].launch};
    }
    return selection;
}

struct fp_bench *fp_narrow_bench(struct fp_trials *trials, const struct fp_race *race)
{
    struct selection selection = select_for(trials, race, SMALL_LAUNCH);
    return bench_for(trials, &selection);
}

struct fp_bench *fp_wide_bench(struct fp_trials *trials, const struct fp_race *race, bool only_if_small)
{
    struct selection selection = select_for(trials, race, only_if_small ? SAMPLE_RECORDS : WIDE_RECORDS);
    if (selection.extent == FP_REPLAYED_BLOCKS && only_if_small)
        return NULL;
    if (selection.extent == FP_REPLAYED_BLOCKS && selection.sides[0].launch != FP_NO_LAUNCH) {
        const struct fp_launch_entry *entry = &trials->trace->launches.at[selection.sides[0].launch];
        selection.first_blocks = SAMPLE_RECORDS / (entry->records / fp_volume(entry->launch->grid) + 1);
    }
    return bench_for(trials, &selection);
}
