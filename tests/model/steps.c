/* Splits records into lanes, and links host calls by the rules of streams. */
#include "tests/model/steps.h"

/* The latest step of each thing that later ones may have to follow. */
struct latest {
    int host, stream[MAX_STREAMS], event[MAX_EVENTS], launch[MAX_LAUNCHES];
    int launch_end[MAX_LAUNCHES];
    int thread[MAX_LAUNCHES][MAX_BLOCKS][MAX_WARPS * 32];
};

static uint64_t result_of(const struct line *issue, unsigned lane)
{
    const struct line *line = issue + 1;
    while (line->launch != issue->launch || line->block != issue->block || line->warp != issue->warp ||
           !(line->mask >> lane & 1))
        line++;
    return line->result.at[lane];
}

static unsigned memory_of(const struct steps *steps, const struct line *line, struct thread thread)
{
    if (line->space == FP_SPACE_SHARED)
        return 1 + (1 + thread.cluster) * MAX_LAUNCHES + thread.launch;
    return steps->sharing >> thread.launch & 1 ? 0 : 1 + thread.launch;
}

static void add_lane(struct steps *steps, const struct execution *execution, const struct line *line, unsigned lane,
                     struct latest *latest)
{
    const struct fp_site *site = &execution->sites.at[line->site];
    unsigned traits = fp_site_traits(site);
    struct thread thread = {line->launch, line->block / execution->launches.at[line->launch].cluster[0], line->block,
                            line->warp * 32 + lane};
    int *last = &latest->thread[thread.launch][thread.block][thread.id];
    bool second_record = site->op == FP_OP_ATOMIC && line->result.present;
    struct step step = {.line = line,
                        .site = site,
                        .thread = thread,
                        .previous = *last,
                        .reads = traits & FP_READS && !second_record,
                        .writes = traits & FP_WRITES && !second_record,
                        .strong = traits & FP_STRONG,
                        .async = traits & FP_ASYNC,
                        .clustered = execution->launches.at[line->launch].cluster[0] > 1,
                        .returns = traits & FP_STRONG && line->result.present,
                        .memory = memory_of(steps, line, thread),
                        .address = line->address.at[lane],
                        .size = traits & FP_RANGED ? line->value.at[lane] : site->size,
                        .value = line->value.at[lane],
                        .value2 = line->value2.at[lane],
                        .result = line->result.at[lane]};
    if (site->op == FP_OP_ATOMIC && site->rmw == FP_RMW_CAS && !second_record)
        step.writes = result_of(line, lane) == step.value2;
    *last = (int)steps->steps.count;
    FP_PUSH(steps->steps) = step;
    if (step.previous == NO_STEP)
        add_link(steps, STREAM, latest->launch[thread.launch]);
    if (site->op == FP_OP_DEPENDENT_WAIT && thread.launch)
        add_link(steps, STREAM, latest->launch_end[thread.launch - 1]);
    link_thread_step(steps);
}

/* Stream 0 is the legacy stream, stream 1 does not block, and the others do. */
static void enqueue(struct steps *steps, struct latest *latest, uint64_t stream)
{
    for (uint64_t other = 0; other < MAX_STREAMS; other++)
        if (other == stream || (stream == 0 && other > 1) || (other == 0 && stream > 1))
            add_link(steps, STREAM, latest->stream[other]);
    latest->stream[stream] = (int)steps->steps.count - 1;
}

static bool block_runs(const struct steps *steps, struct thread block, enum fp_op op)
{
    FP_EACH (step, steps->steps)
        if (is_op(step, op) && step->thread.launch == block.launch && step->thread.block == block.block)
            return true;
    return false;
}

/* Whether some thread of the block triggers without having waited, or passed a barrier that follows a wait. */
static bool triggers_before_wait(const struct steps *steps, struct thread block)
{
    FP_EACH (step, steps->steps) {
        if (!is_op(step, FP_OP_DEPENDENT_TRIGGER) || step->thread.launch != block.launch ||
            step->thread.block != block.block)
            continue;
        bool waited = false;
        for (int i = step->previous; i != NO_STEP; i = steps->steps.at[i].previous)
            waited |= is_op(&steps->steps.at[i], FP_OP_DEPENDENT_WAIT) || is_op(&steps->steps.at[i], FP_OP_BARRIER);
        if (!waited)
            return true;
    }
    return false;
}

/* A dependent starts once each block of the launch before has triggered or exited. Such launches are all in one stream.
 */
static void start_dependent(struct steps *steps, const struct latest *latest, uint32_t before)
{
    add_link(steps, STREAM, latest->launch[before]);
    for (int i = 0; i < (int)steps->steps.count; i++) {
        const struct step *step = &steps->steps.at[i];
        if (!step->site || step->thread.launch != before)
            continue;
        if (step->reads && !step->writes && !block_runs(steps, step->thread, FP_OP_DEPENDENT_TRIGGER))
            add_link(steps, COMPLETED, i);
        if (before && is_op(step, FP_OP_DEPENDENT_WAIT) && !triggers_before_wait(steps, step->thread))
            add_link(steps, STREAM, latest->launch_end[before - 1]);
    }
}

static void add_copy_access(struct steps *steps, const struct fp_copy *copy)
{
    struct step *step = &steps->steps.at[steps->steps.count - 1];
    step->writes = copy->dst;
    step->reads = copy->src;
    step->address = copy->dst | copy->src;
    step->size = copy->size;
}

static void add_host_call(struct steps *steps, const struct execution *execution, const struct line *line,
                          struct latest *latest)
{
    const struct fp_event *event = &line->event;
    int now = (int)steps->steps.count;
    FP_PUSH(steps->steps) = (struct step){.line = line, .previous = NO_STEP};
    add_link(steps, STREAM, latest->host);
    switch (event->type) {
    case FP_EVENT_LAUNCH:
        if (event->launch.dependent && event->launch.id)
            start_dependent(steps, latest, (uint32_t)event->launch.id - 1);
        else
            enqueue(steps, latest, event->launch.stream);
        latest->launch[event->launch.id] = now;
        break;
    case FP_EVENT_LAUNCH_END:
        add_link(steps, STREAM, latest->launch[event->launch_end.launch]);
        for (int i = 0; i < now; i++)
            if (steps->steps.at[i].site && steps->steps.at[i].thread.launch == event->launch_end.launch) {
                add_link(steps, STREAM, i);
                add_link(steps, COMPLETED, i);
            }
        add_link(steps, STREAM, latest->stream[execution->launches.at[event->launch_end.launch].stream]);
        latest->stream[execution->launches.at[event->launch_end.launch].stream] = now;
        latest->launch_end[event->launch_end.launch] = now;
        break;
    case FP_EVENT_COPY:
        enqueue(steps, latest, event->copy.stream);
        add_copy_access(steps, &event->copy);
        break;
    case FP_EVENT_RECORD:
        enqueue(steps, latest, event->sync.stream);
        latest->event[event->sync.event] = now;
        break;
    case FP_EVENT_WAIT:
        enqueue(steps, latest, event->sync.stream);
        add_link(steps, STREAM, latest->event[event->sync.event]);
        break;
    case FP_EVENT_SYNC:
        add_link(steps, STREAM, latest->event[event->sync.event]);
        latest->host = now;
        break;
    case FP_EVENT_STREAM_SYNC:
        enqueue(steps, latest, event->sync.stream);
        latest->host = now;
        break;
    case FP_EVENT_DEVICE_SYNC:
        for (unsigned stream = 0; stream < MAX_STREAMS; stream++)
            add_link(steps, STREAM, latest->stream[stream]);
        latest->host = now;
        break;
    default:
        break;
    }
}

struct steps steps_of(const struct execution *execution, unsigned sharing)
{
    struct steps steps = {.sharing = sharing};
    struct latest latest;
    memset(&latest, NO_STEP, sizeof latest);
    FP_EACH (line, execution->lines) {
        if (!line->mask)
            add_host_call(&steps, execution, line, &latest);
        FP_EACH_LANE (lane, line->mask)
            if (execution->sites.at[line->site].op != FP_OP_EXIT ||
                latest.thread[line->launch][line->block][line->warp * 32 + lane] != NO_STEP)
                add_lane(&steps, execution, line, lane, &latest);
    }
    return steps;
}

void steps_free(struct steps *steps)
{
    free(steps->steps.at);
    free(steps->links.at);
}
