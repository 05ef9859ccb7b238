#include "lib/analysis/base/source.h"

#include "lib/support/parallel.h"

struct pass {
    const struct fp_loaded_launch *whole;
    size_t tasks;
    void (*visit)(void *, struct fp_block_span, unsigned);
    void *context;
};

static struct fp_block_span span_of(const struct fp_loaded_launch *loaded, size_t task, size_t tasks)
{
    const struct fp_run *run = &loaded->run;
    return (struct fp_block_span){loaded, run->blocks + fp_task_start(task, tasks, run->block_count),
                                  run->blocks + fp_task_start(task + 1, tasks, run->block_count)};
}

static void visit_share(void *context, size_t task, unsigned worker)
{
    const struct pass *pass = context;
    pass->visit(pass->context, span_of(pass->whole, task, pass->tasks), worker);
}

static void visit_piece(void *context, struct fp_run *run, size_t index, unsigned worker)
{
    (void)index;
    const struct pass *pass = context;
    struct fp_loaded_launch piece;
    fp_launch_digest(&piece, run);
    pass->visit(pass->context, span_of(&piece, 0, 1), worker);
    fp_launch_unload(&piece);
}

void fp_each_block_span(struct fp_launch_source *source, uint64_t work,
                        void (*visit)(void *context, struct fp_block_span span, unsigned worker), void *context)
{
    enum { TASKS_PER_WORKER = 4 };
    struct pass pass = {source->launch, 0, visit, context};
    if (source->parts) {
        source->failed =
            source->failed || !fp_each_piece(source->parts, &source->pieces, visit_piece, &pass, source->err);
        return;
    }
    pass.tasks = fp_task_count(work, FP_MIN(source->launch->run.block_count, (size_t)fp_workers() * TASKS_PER_WORKER));
    fp_parallel(pass.tasks, visit_share, &pass);
}

void fp_each_stretch(struct fp_launch_source *source,
                     void (*visit)(void *context, const struct fp_loaded_launch *stretch), void *context)
{
    if (!source->parts)
        visit(context, source->launch);
    for (size_t next = 0; source->parts && next < source->parts->count && !source->failed;) {
        struct fp_run run;
        struct fp_loaded_launch stretch;
        source->failed = !fp_load_stretch(source->parts, &next, &run, source->err);
        if (source->failed)
            return;
        fp_launch_digest(&stretch, &run);
        visit(context, &stretch);
        fp_launch_unload(&stretch);
    }
}

bool fp_read_launch(const struct fp_trace *trace, uint32_t launch,
                    void (*visit)(void *context, const struct fp_loaded_launch *stretch), void *context,
                    struct fp_error *err)
{
    if (fp_fits_whole(&trace->launches.at[launch])) {
        struct fp_loaded_launch whole;
        if (!fp_launch_load(trace, launch, &whole, err))
            return false;
        visit(context, &whole);
        fp_launch_unload(&whole);
        return true;
    }
    struct fp_part_table parts;
    struct fp_launch_source source = {.parts = &parts, .err = err};
    fp_part_table_init(&parts, trace, launch);
    fp_each_stretch(&source, visit, context);
    fp_part_table_free(&parts);
    return !source.failed;
}

bool fp_source_load(struct fp_launch_source *source, const struct fp_block_range *ranges, size_t count,
                    struct fp_loaded_launch *loaded)
{
    struct fp_run run;
    source->failed = source->failed || !fp_load_blocks(source->parts, ranges, count, &run, source->err);
    if (!source->failed)
        fp_launch_digest(loaded, &run);
    return !source->failed;
}

bool fp_source_load_part(struct fp_launch_source *source, size_t part, struct fp_loaded_launch *loaded)
{
    const struct fp_part_table *table = source->parts;
    struct fp_selection selection = {.parts = &(const struct fp_part *){&table->parts[part]}, .part_count = 1};
    struct fp_run run;
    source->failed =
        source->failed || !fp_run_load_selection(table->trace, table->launch, &selection, &run, source->err);
    if (!source->failed)
        fp_launch_digest(loaded, &run);
    return !source->failed;
}

void fp_block_ranges_normalize(fp_block_ranges *ranges)
{
    fp_ranges united = {0};
    FP_EACH (range, *ranges)
        FP_PUSH(united) = (struct fp_range){range->first, range->last};
    fp_ranges_normalize(&united);
    ranges->count = 0;
    FP_EACH (range, united)
        FP_PUSH(*ranges) = (struct fp_block_range){range->first, range->last};
    free(united.at);
}
