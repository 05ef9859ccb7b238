#include "lib/analysis/repair/replay.h"

#include "lib/analysis/analysis.h"
#include "lib/support/search.h"
#include "tracefmt/writer.h"

#include <sys/mman.h>
#include <unistd.h>

/* The sites that stand for added barriers and spacers follow those of the edited excerpt. A barrier of a cluster or of
 * the grid is written as programs build one: between two block barriers, one thread arrives at a counter and then reads
 * it. */
enum { WARP_BARRIER, BLOCK_BARRIER, ARRIVAL, DEPARTURE, SPACER, EXTRA_SITES };
static const struct fp_site extra_sites[EXTRA_SITES] = {
    [WARP_BARRIER] = {.op = FP_OP_WARP_SYNC},
    [BLOCK_BARRIER] = {.op = FP_OP_BARRIER},
    [ARRIVAL] = {.op = FP_OP_REDUCE, .order = FP_ORDER_RELEASE, .scope = FP_SCOPE_GPU, .rmw = FP_RMW_ADD, .size = 4},
    [DEPARTURE] = {.op = FP_OP_LOAD, .order = FP_ORDER_ACQUIRE, .scope = FP_SCOPE_GPU, .size = 4},
    [SPACER] = {.op = FP_OP_LOAD, .order = FP_ORDER_WEAK, .size = 4},
};
/* Above any address of a GPU, and any event of a program. */
static const uint64_t counters_address = 0xfff0ULL << 48, first_added_event = 0xfff0ULL << 48;
/* Each wide barrier moves the turns after it this far up in sequence. */
enum { WIDE_BARRIER_SHIFT = 44 };

struct signal {
    const struct fp_edit *edit;
    uint64_t stream;
};

struct writing {
    const struct fp_edited *edited;
    const struct fp_trace *trace;
    struct fp_writer *writer;
    struct fp_error err;
    bool ok, by_clusters;
    FP_VEC(uint32_t) launches;     /* the original index of each that has been written */
    FP_VEC(size_t) copies;         /* the same for events */
    FP_VEC(struct signal) signals; /* the added events that have been recorded, by number */
    const struct fp_excerpt_block *block;
    uint32_t live[FP_MAX_WARPS];
};

static void put_event(struct writing *writing, const struct fp_event *event)
{
    writing->ok = writing->ok && fp_writer_event(writing->writer, event, &writing->err);
}

static void put_record(struct writing *writing, struct fp_record record, uint64_t sequence)
{
    record.launch = (uint32_t)writing->launches.count - 1;
    record.block = writing->block->index;
    writing->ok = writing->ok && fp_writer_pack(writing->writer, 0, &record, sequence, &writing->err);
}

static struct fp_record extra_record(const struct writing *writing, unsigned site, unsigned warp, uint32_t mask)
{
    return (struct fp_record){
        .site = (uint32_t)writing->edited->sites.count + site, .warp = (uint8_t)warp, .mask = mask};
}

static void put_block_barrier(struct writing *writing)
{
    for (unsigned warp = 0; warp < FP_MAX_WARPS; warp++)
        if (writing->live[warp])
            put_record(writing, extra_record(writing, BLOCK_BARRIER, warp, writing->live[warp]), 0);
}

static void put_wide_barrier(struct writing *writing, uint64_t number)
{
    const struct fp_launch *launch = writing->edited->excerpt->runs.at[writing->block->run].launch;
    unsigned warp = 0;
    uint32_t rank;
    while (warp + 1 < FP_MAX_WARPS && !writing->live[warp])
        warp++;
    uint64_t counter = (writing->by_clusters ? fp_cluster_of(launch, writing->block->index, &rank) : 0) +
                       ((uint64_t)writing->block->run << 32);
    put_block_barrier(writing);
    for (unsigned site = ARRIVAL; site <= DEPARTURE && writing->live[warp]; site++) {
        struct fp_record record = extra_record(writing, site, warp, writing->live[warp] & -writing->live[warp]);
        record.space = FP_SPACE_GLOBAL;
        record.address = fp_strided(counters_address + 4 * counter, 0);
        *(site == ARRIVAL ? &record.values.value : &record.values.result) = fp_strided(number, 0);
        put_record(writing, record, (number << WIDE_BARRIER_SHIFT) + site - ARRIVAL);
    }
    put_block_barrier(writing);
}

static void put_barriers_between(struct writing *writing, const struct fp_excerpt_record *previous,
                                 const struct fp_excerpt_record *record)
{
    for (uint32_t passed = previous->wide_barriers; passed < record->wide_barriers; passed++)
        put_wide_barrier(writing, passed + 1);
    if (previous->wide_barriers != record->wide_barriers || previous->phase != record->phase)
        return;
    if (previous->block_barriers != record->block_barriers)
        put_block_barrier(writing);
    else if (previous->warp == record->warp && previous->warp_barriers != record->warp_barriers)
        put_record(writing,
                   extra_record(writing, WARP_BARRIER, record->warp, writing->live[record->warp] | record->mask), 0);
}

static void put_edited_record(struct writing *writing, const struct fp_excerpt_record *edited)
{
    if (edited->needs_spacer) {
        struct fp_record spacer = extra_record(writing, SPACER, edited->warp, edited->mask);
        spacer.space = FP_SPACE_GLOBAL;
        spacer.address = fp_strided(counters_address - 4, 0);
        put_record(writing, spacer, 0);
    }
    struct fp_record record = {.mask = edited->mask, .warp = edited->warp};
    if (edited->step)
        fp_step_record(&writing->edited->excerpt->runs.at[writing->block->run], edited->segment, edited->step, &record);
    if (edited->parity_flipped)
        record.values.result =
            fp_strided(!fp_operand_at(&record.values.result, record.mask, (unsigned)__builtin_ctz(record.mask)), 0);
    record.site = edited->site;
    put_record(writing, record,
               ((uint64_t)edited->wide_barriers << WIDE_BARRIER_SHIFT) + edited->sequence + FP_SEQUENCE_STEP);
    if (writing->edited->sites.at[edited->site].op == FP_OP_EXIT)
        writing->live[edited->warp] &= ~edited->mask;
}

static void put_block(struct writing *writing)
{
    const struct fp_excerpt_record *first = writing->edited->records.at + writing->block->first;
    const struct fp_excerpt_record *end = writing->edited->records.at + writing->block->end;
    memset(writing->live, 0, sizeof writing->live);
    for (const struct fp_excerpt_record *record = first; record < end; record++)
        writing->live[record->warp] |= record->mask;
    for (const struct fp_excerpt_record *record = first; record < end; record++) {
        put_barriers_between(writing, record > first ? record - 1 : &(struct fp_excerpt_record){0}, record);
        put_edited_record(writing, record);
    }
}

static void put_launch(struct writing *writing, uint32_t index)
{
    const struct fp_edited *edited = writing->edited;
    const struct fp_excerpt_block *end = edited->blocks.at + edited->blocks.count;
    const struct fp_launch_entry *entry = &writing->trace->launches.at[index];
    struct fp_event event = {FP_EVENT_LAUNCH, .launch = *entry->launch};
    event.launch.dependent &= writing->launches.count > 0;
    FP_PUSH(writing->launches) = index;
    put_event(writing, &event);
    for (; writing->block < end && edited->excerpt->runs.at[writing->block->run].index == index; writing->block++)
        put_block(writing);
    if (entry->end)
        put_event(writing, &(struct fp_event){FP_EVENT_LAUNCH_END, .launch_end = {(uint32_t)writing->launches.count - 1,
                                                                                  .error = entry->end->error}});
}

static uint64_t stream_of(const struct fp_event *event)
{
    return event->type == FP_EVENT_COPY ? event->copy.stream : event->launch.stream;
}

static bool is_like(const struct fp_event *a, const struct fp_event *b)
{
    return a->type == b->type && (a->type == FP_EVENT_COPY ? a->copy.stream == b->copy.stream
                                                           : strcmp(a->launch.kernel, b->launch.kernel) == 0);
}

static void put_signal(struct writing *writing, enum fp_event_type type, const struct signal *signal, uint64_t stream)
{
    put_event(writing,
              &(struct fp_event){type, .sync = {.event = first_added_event + (uint64_t)(signal - writing->signals.at),
                                                .stream = stream}});
}

/* A launch or a copy, with the waits and events that edits put around it. */
static void put_operation(struct writing *writing, const struct fp_event *event, uint32_t launch)
{
    const struct fp_event *events = writing->trace->events.at;
    FP_EACH (signal, writing->signals)
        if (is_like(event, &events[signal->edit->events[1]]) && signal->stream != stream_of(event))
            put_signal(writing, FP_EVENT_WAIT, signal, stream_of(event));
    if (event->type == FP_EVENT_LAUNCH) {
        put_launch(writing, launch);
    } else {
        FP_PUSH(writing->copies) = (size_t)(event - events);
        put_event(writing, event);
    }
    const struct fp_edited *edited = writing->edited;
    for (const struct fp_edit *edit = edited->edits; edit < edited->edits + edited->edit_count; edit++) {
        if (edit->kind != FP_EDIT_ORDER_STREAMS || !is_like(event, &events[edit->events[0]]))
            continue;
        size_t i = 0;
        while (i < writing->signals.count &&
               (writing->signals.at[i].edit != edit || writing->signals.at[i].stream != stream_of(event)))
            i++;
        if (i == writing->signals.count)
            FP_PUSH(writing->signals) = (struct signal){edit, stream_of(event)};
        put_signal(writing, FP_EVENT_RECORD, &writing->signals.at[i], stream_of(event));
    }
}

static void put_definitions(struct writing *writing, const fp_event_indexes *streams)
{
    const struct fp_edited *edited = writing->edited;
    struct fp_event event = {FP_EVENT_HEADER, .header = writing->trace->header};
    event.header.all_allocations = false;
    put_event(writing, &event);
    for (size_t i = 0; i < edited->sites.count + EXTRA_SITES; i++) {
        bool is_extra = i >= edited->sites.count;
        event = (struct fp_event){FP_EVENT_SITE,
                                  .site = is_extra ? extra_sites[i - edited->sites.count] : edited->sites.at[i]};
        event.site.id = i;
        event.site.opcode = "";
        event.site.function = is_extra ? "" : event.site.function;
        put_event(writing, &event);
    }
    FP_EACH (index, *streams)
        if (*index < edited->excerpt->first_event)
            put_event(writing, &writing->trace->events.at[*index]);
}

/* Allocations are left out: they order nothing, and edits do not change where accesses fall. */
static void put_events(struct writing *writing)
{
    const struct fp_trace *trace = writing->trace;
    const struct fp_excerpt *excerpt = writing->edited->excerpt;
    size_t launch;
    FP_LOWER_BOUND(launch, trace->launches.count, trace->launches.at[launch].event < excerpt->first_event);
    for (size_t i = excerpt->first_event; i <= excerpt->last_event; i++) {
        const struct fp_event *event = &trace->events.at[i];
        if (event->type == FP_EVENT_LAUNCH || event->type == FP_EVENT_COPY)
            put_operation(writing, event, (uint32_t)launch);
        else if (event->type == FP_EVENT_FREE || event->type == FP_EVENT_STREAM ||
                 (event->type >= FP_EVENT_RECORD && event->type <= FP_EVENT_DEVICE_SYNC))
            put_event(writing, event);
        launch += event->type == FP_EVENT_LAUNCH;
    }
    put_event(writing, &(struct fp_event){.type = FP_EVENT_END});
}

/* Returns false for an access of an added site. */
static bool restore_access(const struct writing *writing, const struct fp_trace *replayed, struct fp_access *access)
{
    const struct fp_excerpt *excerpt = writing->edited->excerpt;
    if (access->site == FP_HOST_COPY) {
        size_t earlier = 0;
        for (size_t i = 0; i < access->position; i++)
            earlier += replayed->events.at[i].type == FP_EVENT_COPY;
        access->position = earlier < writing->copies.count ? writing->copies.at[earlier] : 0;
        return true;
    }
    if (access->site >= excerpt->sites.count)
        return false;
    access->site = excerpt->sites.at[access->site].index;
    access->launch = writing->launches.at[access->launch];
    return true;
}

static bool analyze(const struct writing *writing, int fd, bool check_lanes, struct fp_result *result)
{
    struct fp_error err;
    struct fp_trace *replayed;
    if (!fp_trace_open(fd, "replay", &replayed, &err))
        return false;
    bool analyzed = fp_analyze(replayed, &(struct fp_analysis_options){.no_advice = true, .check_lanes = check_lanes},
                               result, &err);
    bool ok = analyzed;
    for (size_t i = 0; ok && i < replayed->launches.count; i++)
        ok = !result->launches[i].out_of_memory;
    for (size_t i = 0; ok && i < 2 * result->races.count; i++)
        ok = restore_access(writing, replayed, &result->races.at[i / 2].accesses[i % 2]);
    for (size_t i = 0; ok && i < result->faults.count; i++)
        ok = restore_access(writing, replayed, result->faults.at[i].accesses);
    if (analyzed && !ok)
        fp_result_free(result);
    fp_trace_close(replayed);
    return ok;
}

bool fp_replay_edited(const struct fp_edited *edited, const fp_event_indexes *streams, bool check_lanes,
                      struct fp_result *result)
{
    int fd = memfd_create("replay", MFD_CLOEXEC);
    if (fd < 0)
        return false;
    struct writing writing = {.edited = edited,
                              .trace = edited->excerpt->trace,
                              .writer = fp_writer_open(fd, "replay", 1),
                              .ok = true,
                              .block = edited->blocks.at};
    fp_writer_skip_compression(writing.writer);
    /* With both kinds among the edits, the weaker stands for all. */
    for (size_t i = 0; i < edited->edit_count; i++)
        writing.by_clusters |= edited->edits[i].kind == FP_EDIT_ADD_CLUSTER_BARRIER;
    put_definitions(&writing, streams);
    put_events(&writing);
    fp_writer_close(writing.writer);
    if (!writing.ok)
        close(fd);
    bool ok = writing.ok && analyze(&writing, fd, check_lanes, result);
    free(writing.launches.at);
    free(writing.copies.at);
    free(writing.signals.at);
    return ok;
}
