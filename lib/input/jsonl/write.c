#include "lib/input/jsonl/jsonl.h"
#include "lib/input/jsonl/print.h"
#include "tracefmt/walk.h"

/* Launches whose turns interleave, or come in another order than their definitions, form a group. Its records are
 * printed in one walk, once its last launch is defined. */
struct printer {
    const struct fp_trace *trace;
    FILE *out;
    bool *closes_group;                         /* for each launch */
    FP_VEC(uint32_t) group;                     /* launches that are defined, with records still to print */
    FP_VEC(const struct fp_event *) held_ends;  /* of those */
    struct fp_run *runs;                        /* for each launch, during its walk */
    FP_VEC(const struct fp_segment *) segments; /* of the walk */
};

static bool has_turns(const struct fp_launch_entry *entry)
{
    return entry->first_turn <= entry->last_turn;
}

static void find_groups(struct printer *printer)
{
    const struct fp_launch_entry *entries = printer->trace->launches.at;
    size_t count = printer->trace->launches.count;
    uint64_t *earliest_after = fp_alloc(count, sizeof *earliest_after), earliest = UINT64_MAX, latest = 0;
    for (size_t i = count; i--;) {
        earliest_after[i] = earliest;
        earliest = has_turns(&entries[i]) ? FP_MIN(earliest, entries[i].first_turn) : earliest;
    }
    for (size_t i = 0; i < count; i++) {
        latest = has_turns(&entries[i]) ? FP_MAX(latest, entries[i].last_turn) : latest;
        printer->closes_group[i] = latest <= earliest_after[i];
    }
    free(earliest_after);
}

static void print_steps(void *context, size_t index, uint32_t first, uint32_t end)
{
    const struct printer *printer = context;
    const struct fp_segment *segment = printer->segments.at[index];
    for (uint32_t i = first; i < end && !ferror_unlocked(printer->out); i++) {
        struct fp_record record;
        fp_step_record(&printer->runs[segment->launch], segment, &segment->pattern->steps[i], &record);
        fp_print_record(printer->out, printer->trace, &record);
    }
}

static bool print_launches(struct printer *printer, const uint32_t *launches, size_t count, struct fp_error *err)
{
    size_t loaded = 0;
    printer->segments.count = 0;
    while (loaded < count && fp_run_load(printer->trace, launches[loaded], &printer->runs[launches[loaded]], err)) {
        const struct fp_run *run = &printer->runs[launches[loaded++]];
        for (size_t i = 0; i < run->segment_count; i++)
            FP_PUSH(printer->segments) = &run->segments[i];
    }
    if (loaded == count)
        fp_walk(printer->segments.at, printer->segments.count, print_steps, printer);
    for (size_t i = 0; i < loaded; i++)
        fp_run_free(&printer->runs[launches[i]]);
    return loaded == count;
}

static bool after_definition(struct printer *printer, uint32_t launch, struct fp_error *err)
{
    if (!has_turns(&printer->trace->launches.at[launch]))
        return print_launches(printer, &launch, 1, err);
    FP_PUSH(printer->group) = launch;
    if (!printer->closes_group[launch])
        return true;
    if (!print_launches(printer, printer->group.at, printer->group.count, err))
        return false;
    FP_EACH (end, printer->held_ends)
        fp_print_event(printer->out, printer->trace, *end);
    printer->group.count = printer->held_ends.count = 0;
    return true;
}

static bool is_held(const struct printer *printer, const struct fp_event *event)
{
    return event->type == FP_EVENT_LAUNCH_END && printer->group.count &&
           event->launch_end.launch >= printer->group.at[0] &&
           has_turns(&printer->trace->launches.at[event->launch_end.launch]);
}

static bool print_all(struct printer *printer, struct fp_error *err)
{
    const struct fp_trace *trace = printer->trace;
    fp_print_event(printer->out, trace, &(struct fp_event){FP_EVENT_HEADER, .header = trace->header});
    FP_EACH (site, trace->sites)
        fp_print_event(printer->out, trace, &(struct fp_event){FP_EVENT_SITE, .site = *site});
    uint32_t launches = 0;
    FP_EACH (event, trace->events) {
        if (is_held(printer, event))
            FP_PUSH(printer->held_ends) = event;
        else if (event->type != FP_EVENT_HEADER)
            fp_print_event(printer->out, trace, event);
        if (ferror(printer->out))
            break;
        if (event->type == FP_EVENT_LAUNCH && !after_definition(printer, launches++, err))
            return false;
    }
    return true;
}

bool fp_jsonl_write(const struct fp_trace *trace, FILE *out, struct fp_error *err)
{
    struct printer printer = {.trace = trace, .out = out};
    FP_NEW(printer.closes_group, trace->launches.count);
    FP_NEW(printer.runs, trace->launches.count);
    find_groups(&printer);
    bool ok = print_all(&printer, err);
    free(printer.closes_group);
    free(printer.runs);
    free(printer.group.at);
    free(printer.held_ends.at);
    free(printer.segments.at);
    return ok;
}
