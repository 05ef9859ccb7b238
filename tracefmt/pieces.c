#include "tracefmt/pieces.h"

#include "lib/support/assert.h"
#include "lib/support/limit.h"
#include "lib/support/parallel.h"
#include "lib/support/search.h"
#include "lib/support/sort.h"

#include <pthread.h>

/* Loaded sizes, and the most that they may be as one part in so many of the memory limit. Pieces that fit in the cache
 * are quicker than the whole, but are decoded again for each pass. */
enum { WHOLE_BYTES = 16 << 20, HELD_BYTES = 96 << 20, WHOLE_PARTS = 8, PIECE_BYTES = 4 << 20, PIECE_PARTS = 8 };

/* The index does not count a part's steps, but each takes some bytes of it and stands for at least one record. */
static uint64_t loaded_size(const struct fp_part *part)
{
    enum { STORED_STEP = 8, TURNS_AND_BASES = 3 };
    return FP_MIN(part->records, part->raw_size / STORED_STEP) * sizeof(struct fp_step) +
           part->segments * (sizeof(struct fp_segment) + sizeof(struct fp_block)) +
           (uint64_t)part->raw_size * TURNS_AND_BASES;
}

static bool is_within(const struct fp_launch_entry *launch, uint64_t most)
{
    uint64_t size = 0;
    for (const struct fp_part *part = launch->parts; part; part = part->next)
        size += loaded_size(part);
    return size <= most && size <= fp_memory_share(size, WHOLE_PARTS);
}

bool fp_fits_whole(const struct fp_launch_entry *launch)
{
    return is_within(launch, WHOLE_BYTES);
}

bool fp_is_worth_holding(const struct fp_launch_entry *launch)
{
    return is_within(launch, HELD_BYTES);
}

static bool load_parts(const struct fp_part_table *table, size_t first, size_t end, struct fp_selection selection,
                       struct fp_run *run, struct fp_error *err)
{
    const struct fp_part **parts = fp_resize(NULL, end - first, sizeof(const struct fp_part *));
    selection.parts = parts;
    for (const struct fp_part *part = table->parts + first; part < table->parts + end; part++)
        if (fp_selects_blocks(&selection, part->blocks))
            parts[selection.part_count++] = part;
    bool ok = fp_run_load_selection(table->trace, table->launch, &selection, run, err);
    free(parts);
    return ok;
}

/* A part that cannot be decoded keeps the widest range, and fails again when it is loaded. */
static void find_blocks(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct fp_part_table *table = context;
    struct fp_run run;
    struct fp_error ignored;
    if (!load_parts(table, index, index + 1, (struct fp_selection){0}, &run, &ignored))
        return;
    if (run.block_count)
        table->parts[index].blocks =
            (struct fp_block_range){run.blocks[0].index, run.blocks[run.block_count - 1].index};
    fp_run_free(&run);
}

void fp_part_table_init(struct fp_part_table *table, const struct fp_trace *trace, uint32_t launch)
{
    const struct fp_launch_entry *entry = &trace->launches.at[launch];
    *table = (struct fp_part_table){.trace = trace, .launch = launch};
    FP_NEW(table->parts, entry->part_count);
    FP_NEW(table->reach, entry->part_count);
    for (const struct fp_part *part = entry->parts; part; part = part->next)
        table->parts[table->count++] = *part;
    if (trace->version == 1 && table->count > 1)
        fp_parallel(table->count, find_blocks, table);
    struct fp_part_reach reach = {0, UINT64_MAX, UINT64_MAX};
    for (size_t i = 0, back = table->count; back--; i++) {
        reach.last_block_so_far = FP_MAX(reach.last_block_so_far, table->parts[i].blocks.last);
        reach.first_block_from_here = FP_MIN(reach.first_block_from_here, table->parts[back].blocks.first);
        reach.first_turn_from_here = FP_MIN(reach.first_turn_from_here, table->parts[back].first_turn);
        table->reach[i].last_block_so_far = reach.last_block_so_far;
        table->reach[back].first_block_from_here = reach.first_block_from_here;
        table->reach[back].first_turn_from_here = reach.first_turn_from_here;
    }
}

void fp_part_table_free(struct fp_part_table *table)
{
    free(table->parts);
    free(table->reach);
}

uint64_t fp_cluster_boundary(const struct fp_launch *launch, uint64_t block)
{
    const uint32_t *grid = launch->grid, *cluster = launch->cluster;
    int axis = cluster[2] > 1 ? 2 : cluster[1] > 1 ? 1 : 0;
    uint64_t step = axis == 2 ? (uint64_t)grid[0] * grid[1] : axis == 1 ? grid[0] : 1;
    return block - block % step - block / step % grid[axis] % cluster[axis] * step;
}

static struct fp_keyed *sizes_by_block(const struct fp_part_table *table, bool by_last)
{
    struct fp_keyed *sizes = fp_resize(NULL, table->count, sizeof *sizes);
    for (size_t i = 0; i < table->count; i++) {
        const struct fp_part *part = &table->parts[i];
        sizes[i] = (struct fp_keyed){by_last ? part->blocks.last : part->blocks.first, loaded_size(part)};
    }
    fp_sort_keyed(sizes, table->count);
    return sizes;
}

/* Cuts only where a part starts: a cut anywhere else would decode no less. */
fp_block_ranges fp_cut_by_clusters(const struct fp_part_table *table)
{
    enum { WORTH_DECODING_TWICE = 4 };
    const struct fp_launch *launch = table->trace->launches.at[table->launch].launch;
    struct fp_keyed *starts = sizes_by_block(table, false), *ends = sizes_by_block(table, true);
    fp_block_ranges ranges = {0};
    uint64_t most = fp_memory_limit() / PIECE_PARTS / fp_workers(), wanted = FP_MIN(PIECE_BYTES, most);
    /* The sizes of the parts that the range so far needs, and of those among them that go on past the cut. */
    uint64_t first = 0, needed = 0, open = 0;
    for (size_t i = 0, ended = 0; i < table->count; i++) {
        uint64_t cut = fp_cluster_boundary(launch, starts[i].key);
        while (ended < table->count && ends[ended].key < cut)
            open -= ends[ended++].value;
        bool is_due = needed >= wanted && (open <= needed / WORTH_DECODING_TWICE || needed >= most);
        if (cut > first && is_due && open < needed - needed / WORTH_DECODING_TWICE) {
            FP_PUSH(ranges) = (struct fp_block_range){first, cut - 1};
            first = cut;
            needed = open;
        }
        needed += starts[i].value;
        open += starts[i].value;
    }
    FP_PUSH(ranges) = (struct fp_block_range){first, UINT64_MAX};
    free(starts);
    free(ends);
    return ranges;
}

bool fp_load_blocks(const struct fp_part_table *table, const struct fp_block_range *ranges, size_t count,
                    struct fp_run *run, struct fp_error *err)
{
    FP_ASSERT(count < 2 || ranges[0].last < ranges[1].first);
    size_t first = 0, end = 0;
    if (count) {
        FP_LOWER_BOUND(first, table->count, table->reach[first].last_block_so_far < ranges[0].first);
        FP_LOWER_BOUND(end, table->count, table->reach[end].first_block_from_here <= ranges[count - 1].last);
    }
    return load_parts(table, first, FP_MAX(first, end), (struct fp_selection){.ranges = ranges, .range_count = count},
                      run, err);
}

bool fp_run_load_blocks(const struct fp_trace *trace, uint32_t launch, const struct fp_block_range *ranges,
                        size_t count, struct fp_run *run, struct fp_error *err)
{
    struct fp_part_table table;
    fp_part_table_init(&table, trace, launch);
    bool ok = fp_load_blocks(&table, ranges, count, run, err);
    fp_part_table_free(&table);
    return ok;
}

struct visiting {
    const struct fp_part_table *table;
    const fp_block_ranges *ranges;
    void (*visit)(void *, struct fp_run *, size_t, unsigned);
    void *context;
    pthread_mutex_t lock;
    _Atomic size_t first_failure;
    struct fp_error *err;
};

static void visit_piece(void *context, size_t index, unsigned worker)
{
    struct visiting *job = context;
    struct fp_run run;
    struct fp_error err;
    if (index > job->first_failure)
        return;
    if (fp_load_blocks(job->table, &job->ranges->at[index], 1, &run, &err)) {
        job->visit(job->context, &run, index, worker);
        return;
    }
    pthread_mutex_lock(&job->lock);
    if (index < job->first_failure) {
        job->first_failure = index;
        *job->err = err;
    }
    pthread_mutex_unlock(&job->lock);
}

bool fp_each_piece(const struct fp_part_table *table, const fp_block_ranges *ranges,
                   void (*visit)(void *context, struct fp_run *run, size_t index, unsigned worker), void *context,
                   struct fp_error *err)
{
    struct visiting job = {table, ranges, visit, context, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, err};
    fp_parallel(ranges->count, visit_piece, &job);
    return job.first_failure == SIZE_MAX;
}

bool fp_each_piece_of(const struct fp_trace *trace, uint32_t launch,
                      void (*visit)(void *context, struct fp_run *run, size_t index, unsigned worker), void *context,
                      struct fp_error *err)
{
    struct fp_part_table table;
    fp_part_table_init(&table, trace, launch);
    fp_block_ranges pieces = fp_cut_by_clusters(&table);
    bool ok = fp_each_piece(&table, &pieces, visit, context, err);
    free(pieces.at);
    fp_part_table_free(&table);
    return ok;
}

bool fp_load_stretch(const struct fp_part_table *table, size_t *next, struct fp_run *run, struct fp_error *err)
{
    size_t first = *next;
    uint64_t size = 0, last_turn = 0, wanted = fp_memory_share(PIECE_BYTES, PIECE_PARTS);
    do {
        size += loaded_size(&table->parts[*next]);
        last_turn = FP_MAX(last_turn, table->parts[*next].last_turn);
    } while (++*next < table->count && (size < wanted || table->reach[*next].first_turn_from_here < last_turn));
    return load_parts(table, first, *next, (struct fp_selection){0}, run, err);
}
