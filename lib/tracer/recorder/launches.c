/* Keeps the launches that have not ended, and writes them to the trace. */
#include "lib/tracer/recorder/recording.h"

#include "lib/support/assert.h"
static uint32_t write_launch(struct fp_recording *recording, struct fp_launch launch)
{
    launch.id = recording->launch_count + 1;
    fp_recording_event(recording, &(struct fp_event){FP_EVENT_LAUNCH, .launch = launch});
    return recording->launch_count++;
}

static void note_untraced(struct fp_recording *recording, const struct fp_launch *launch)
{
    recording->other_work++;
    if (launch->excluded)
        return;
    char *pair = fp_format("%s%c%s", launch->kernel, 0, launch->untraced);
    fp_intern(&recording->untraced, pair, strlen(launch->kernel) + 1 + strlen(launch->untraced));
    free(pair);
}

void fp_launch_confirm(struct fp_recording *recording, struct fp_open_launch *launch)
{
    if (launch->index != FP_NO_LAUNCH)
        return;
    const struct fp_launch *described = &launch->notice.launch;
    FP_ASSERT(recording->tentative_count);
    recording->tentative_count--;
    if (launch->notice.timed)
        note_untraced(recording, described);
    else
        launch->site_indexes = fp_define_sites(recording, launch->kernel);
    launch->site_count = described->untraced ? 0 : (uint32_t)launch->kernel->module->table.sites.count;
    launch->index = write_launch(recording, *described);
    recording->traced_count += !described->untraced;
}

static void add_untraced(struct fp_recording *recording, const struct fp_launch *launch)
{
    uint32_t index = write_launch(recording, *launch);
    fp_recording_event(recording, &(struct fp_event){FP_EVENT_LAUNCH_END, .launch_end.launch = index});
    note_untraced(recording, launch);
}

static struct fp_open_launch **slot_of(const struct fp_recording *recording, uint32_t ticket)
{
    uint32_t number = fp_map_get(&recording->slot_of_ticket, ticket, 0);
    struct fp_open_launch **slot = number ? &recording->slots.at[number - 1] : NULL;
    return slot && *slot && (*slot)->notice.ticket == ticket ? slot : NULL;
}

struct fp_open_launch *fp_launch_find(const struct fp_recording *recording, uint32_t ticket)
{
    struct fp_open_launch **slot = slot_of(recording, ticket);
    return slot ? *slot : NULL;
}

/* The map never forgets a ticket, so it is built anew once most of its tickets have ended. */
static void forget_old_tickets(struct fp_recording *recording)
{
    if (recording->slot_of_ticket.count < 4096 + 4 * recording->slots.count)
        return;
    fp_map_free(&recording->slot_of_ticket);
    for (uint32_t i = 0; i < recording->slots.count; i++)
        if (recording->slots.at[i])
            *fp_map_slot(&recording->slot_of_ticket, recording->slots.at[i]->notice.ticket, 0) = i + 1;
}

static void enqueue(struct fp_recording *recording, struct fp_open_launch *launch)
{
    struct fp_open_launch *first = fp_launch_find(recording, launch->notice.ticket);
    recording->open_count++;
    if (first) {
        first->last = first->last->next = launch;
        first->running = first->running ? first->running : launch;
        return;
    }
    forget_old_tickets(recording);
    if (!recording->free_slots.count) {
        FP_PUSH(recording->free_slots) = (uint32_t)recording->slots.count;
        FP_PUSH(recording->slots) = NULL;
    }
    uint32_t slot = recording->free_slots.at[--recording->free_slots.count];
    recording->slots.at[slot] = launch->last = launch->running = launch;
    *fp_map_slot(&recording->slot_of_ticket, launch->notice.ticket, 0) = slot + 1;
}

void fp_launch_add(struct fp_recording *recording, const struct fp_launch_notice *notice,
                   const struct fp_known_kernel *kernel)
{
    if (!kernel) {
        add_untraced(recording, &notice->launch);
        return;
    }
    enum { TICKS = 2 };
    uint64_t threads = fp_volume(notice->launch.grid) * fp_volume(notice->launch.block);
    struct fp_open_launch *launch = FP_NEW(launch, 1);
    *launch = (struct fp_open_launch){.notice = *notice,
                                      .name = fp_copy_string(notice->launch.kernel),
                                      .kernel = kernel,
                                      .index = FP_NO_LAUNCH,
                                      .threads_left = notice->timed ? TICKS : threads,
                                      .last_position = UINT64_MAX,
                                      .quiet_since = recording->other_work};
    launch->notice.launch.kernel = launch->name;
    if (notice->launch.untraced)
        launch->notice.launch.untraced = launch->why_not = fp_copy_string(notice->launch.untraced);
    launch->notice.launch.sampled |= kernel->prepared.traits & FP_KERNEL_FILTERED;
    launch->polls = kernel->prepared.traits & FP_KERNEL_POLLS;
    recording->polling_begun += launch->polls;
    enqueue(recording, launch);
    recording->tentative_count++;
    if (!notice->tentative)
        fp_launch_confirm(recording, launch);
}

struct fp_open_launch *fp_launch_take(struct fp_recording *recording, uint32_t ticket)
{
    struct fp_open_launch **slot = slot_of(recording, ticket);
    FP_ASSERT(slot && recording->open_count);
    struct fp_open_launch *first = *slot;
    *slot = first->next;
    if (*slot) {
        (*slot)->last = first->last;
        (*slot)->running = first->running == first ? *slot : first->running;
    } else {
        FP_PUSH(recording->free_slots) = (uint32_t)(slot - recording->slots.at);
    }
    recording->open_count--;
    return first;
}

void fp_launch_stop_running(struct fp_recording *recording, struct fp_open_launch *launch)
{
    recording->polling_ended += launch->polls;
    launch->polls = false;
    FP_ASSERT(recording->polling_ended <= recording->polling_begun);
}

void fp_launch_cancel(struct fp_recording *recording, uint32_t ticket)
{
    struct fp_open_launch *first = fp_launch_find(recording, ticket), *before = first;
    if (!first || first->last->began)
        return;
    struct fp_open_launch *last = first->last;
    if (last == first) {
        fp_launch_take(recording, ticket);
    } else {
        while (before->next != last)
            before = before->next;
        before->next = NULL;
        first->last = before;
        first->running = first->running == last ? NULL : first->running;
        recording->open_count--;
    }
    fp_launch_end(recording, last, "the driver refused to launch its graph");
}

/* The GPU's clock counts from 1970, which is more than readers of JSON keep exactly. */
static uint64_t since_first(const struct fp_recording *recording, uint64_t ns)
{
    return ns > recording->first_ns ? ns - recording->first_ns : 0;
}

void fp_launch_end(struct fp_recording *recording, struct fp_open_launch *launch, const char *error)
{
    struct fp_launch_end end = {.launch = launch->index, .error = error};
    fp_launch_stop_running(recording, launch);
    if (!launch->threads_left) {
        end.start_ns = since_first(recording, launch->start_ns);
        end.end_ns = FP_MAX(since_first(recording, launch->end_ns), end.start_ns + 1);
    }
    if (launch->index != FP_NO_LAUNCH)
        fp_recording_event(recording, &(struct fp_event){FP_EVENT_LAUNCH_END, .launch_end = end});
    else
        recording->tentative_count--;
    fp_map_free(&launch->cancelled);
    free(launch->name);
    free(launch->why_not);
    free(launch);
}
