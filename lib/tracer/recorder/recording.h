/* One process's trace, while it is being written. events.c writes to it; host_calls.c adds the host's calls,
 * sites.c the sites, launches.c the launches, and drain.c the records. recording.c ends it. */
#ifndef FP_LIB_TRACER_RECORDER_RECORDING_H
#define FP_LIB_TRACER_RECORDER_RECORDING_H
#include "lib/tracer/protocol.h"
#include "lib/tracer/recorder/catalog.h"
#include "lib/tracer/recorder/objects.h"
#include "lib/tracer/recorder/source_lines.h"
#include "lib/tracer/ring.h"
#include "tracefmt/writer.h"

/* A launch that makes records and has not ended. */
struct fp_open_launch {
    struct fp_launch_notice notice;
    char *name, *why_not;
    const struct fp_known_kernel *kernel;
    const uint32_t *site_indexes; /* in the trace, by the module's numbers, each 1 more; 0 for one not defined */
    uint32_t site_count;          /* how many of those there are; 0 if its records are dropped */
    uint32_t index;               /* in the trace; FP_NO_LAUNCH while it is tentative */
    uint64_t threads_left, start_ns, end_ns;
    uint64_t last_position; /* of its last record; UINT64_MAX while it runs */
    uint64_t quiet_since;   /* the recording's `other_work` when it was made */
    bool began;
    bool polls;                         /* and still runs */
    struct fp_map cancelled;            /* the clusters that will never run */
    struct fp_open_launch *next, *last; /* replays with the same ticket; the first knows the last */
    struct fp_open_launch *running;     /* the first's: the earliest replay that has not finished */
};

struct fp_recording {
    struct fp_writer *writer;
    unsigned packers;
    bool failed, unflushed;
    struct fp_error err;
    uint64_t records, sequence, first_ns;
    uint32_t launch_count, site_count, traced_count;
    uint64_t polling_begun, polling_ended; /* launches whose kernels poll */
    uint64_t other_work; /* counts waits and untraced launches, after which a fault is no longer a finished launch's */

    struct fp_map slot_of_ticket;
    FP_VEC(struct fp_open_launch *) slots; /* NULL where free */
    FP_VEC(uint32_t) free_slots;
    size_t open_count, tentative_count;
    FP_VEC(uint32_t *) site_indexes; /* by module */
    struct fp_map defined_kernels, called_sites;
    struct fp_objects objects;
    struct fp_source_lines sources;
    struct fp_interner untraced; /* "KERNEL\0WHY", of those that the user did not exclude */

    FP_VEC(struct fp_allocation {
        struct fp_alloc alloc; /* of size 0 once freed */
        unsigned late_frees;
    })
    allocations;
    struct fp_map allocation_numbers, event_numbers;
    uint32_t event_count;
    FP_VEC(struct fp_pooled) pool; /* freed in stream order, and not yet handed out again */
    struct fp_interner gaps;
    bool all_shared;
};

/* After a failure these all do nothing. */
void fp_recording_event(struct fp_recording *recording, const struct fp_event *event);
/* A gap that concerns no launch is written once. */
void fp_recording_gap(struct fp_recording *recording, uint32_t launch, const char *reason);
void fp_recording_flush(struct fp_recording *recording, enum fp_flush what);
void fp_recording_free(struct fp_recording *recording);

void fp_host_event(struct fp_recording *recording, struct fp_event event, const char *text);
void fp_host_forget_event(struct fp_recording *recording, uint64_t handle);
void fp_host_copy(struct fp_recording *recording, const struct fp_block_copy *copy);
void fp_host_pooled(struct fp_recording *recording, const struct fp_pooled *pooled);
void fp_host_share(struct fp_recording *recording, uint64_t address);

/* `kernel` is NULL if it makes no records. */
void fp_launch_add(struct fp_recording *recording, const struct fp_launch_notice *notice,
                   const struct fp_known_kernel *kernel);
/* The earliest one with the ticket, or NULL. */
struct fp_open_launch *fp_launch_find(const struct fp_recording *recording, uint32_t ticket);
/* Writes it and its sites to the trace, unless it is there already. */
void fp_launch_confirm(struct fp_recording *recording, struct fp_open_launch *launch);
/* All its threads have exited, or never will. */
void fp_launch_stop_running(struct fp_recording *recording, struct fp_open_launch *launch);
/* Takes back the latest one with the ticket. */
void fp_launch_cancel(struct fp_recording *recording, uint32_t ticket);
/* Removes the earliest one with the ticket. The caller ends it with fp_launch_end. */
struct fp_open_launch *fp_launch_take(struct fp_recording *recording, uint32_t ticket);
void fp_launch_end(struct fp_recording *recording, struct fp_open_launch *launch, const char *error);

/* Defines the kernel's sites, if they are not yet. Returns a launch's `site_indexes`. */
const uint32_t *fp_define_sites(struct fp_recording *recording, const struct fp_known_kernel *kernel);
/* Defines a site as called from another, if it is not yet. Both are in `fields`. */
void fp_define_called_site(struct fp_recording *recording, const struct fp_open_launch *launch, uint64_t fields);
/* 1 more than the index of the record's site, or 0 if it has none. Threads may call it at once. */
static inline uint32_t fp_site_index(const struct fp_recording *recording, const struct fp_open_launch *launch,
                                     uint64_t fields)
{
    uint32_t site = fp_head_field(fields, 0, FP_SITE_BITS),
             caller = fp_head_field(fields, FP_HEAD_CALLER, FP_SITE_BITS);
    uint32_t index = site < launch->kernel->module->table.sites.count ? launch->site_indexes[site] : 0;
    return caller && index ? fp_map_get(&recording->called_sites, index, caller) : index;
}

#endif
