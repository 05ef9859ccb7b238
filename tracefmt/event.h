/* Everything in a trace that is not a warp's record: definitions, and the host's calls in their order. */
#ifndef FP_TRACEFMT_EVENT_H
#define FP_TRACEFMT_EVENT_H
#include "tracefmt/site.h"

#include <stddef.h>

/* The numbers are stored in traces: add at the end only. */
enum fp_event_type {
    FP_EVENT_HEADER,
    FP_EVENT_SITE,
    FP_EVENT_ALLOC,
    FP_EVENT_FREE,
    FP_EVENT_STREAM,
    FP_EVENT_LAUNCH,
    FP_EVENT_LAUNCH_END,
    FP_EVENT_COPY,
    FP_EVENT_RECORD,
    FP_EVENT_WAIT,
    FP_EVENT_SYNC,
    FP_EVENT_STREAM_SYNC,
    FP_EVENT_DEVICE_SYNC,
    FP_EVENT_GAP,
    FP_EVENT_END,
    FP_EVENT_TYPES
};

enum fp_memory { FP_MEMORY_DEVICE, FP_MEMORY_MANAGED, FP_MEMORY_HOST, FP_MEMORY_PEER, FP_MEMORY_HEAP, FP_MEMORIES };

extern const char *const fp_event_names[FP_EVENT_TYPES];
extern const char *const fp_memory_names[FP_MEMORIES];

/* Devices are numbered from 0. */
#define FP_ALL_DEVICES UINT32_MAX
#define FP_NO_LAUNCH UINT32_MAX

enum { FP_MAX_BLOCK_THREADS = 1024, FP_MAX_WARPS = 32, FP_MAX_CLUSTER_BLOCKS = 256 };

struct fp_header {
    const char *device;
    uint32_t sm;
    /* A SASS trace: no values, no reliable order between warps or streams, and no converged __syncwarp. */
    bool unordered;
    bool emulated; /* the kernels ran on the processor, in the schedule that `seed` picks */
    uint64_t seed;
    bool all_allocations; /* all global memory that a kernel may touch has an alloc event */
};

struct fp_alloc {
    uint64_t address, size;
    enum fp_memory memory;
    const char *name; /* of a __device__ variable */
    bool ordered;     /* stream-ordered: it exists from this point of `stream` on */
    uint64_t stream;
};

struct fp_free {
    uint64_t address;
    bool async;   /* the host does not wait for the device first */
    bool ordered; /* stream-ordered: it takes effect at this point of `stream` */
    uint64_t stream;
};

/* Stream 0 needs no definition: it is the legacy default stream of device 0. Others left undefined do not block. */
struct fp_stream {
    uint64_t id;
    uint32_t device;
    bool blocking, legacy;
};

struct fp_launch {
    uint64_t id; /* the producer's name for it; records and other events use its index, in order of definition */
    const char *kernel;
    uint64_t stream;
    uint32_t grid[3], block[3], cluster[3];
    const char *untraced; /* why it has no records, and what would fix that */
    bool excluded;        /* untraced because the user asked for that */
    bool sampled;         /* some plain accesses were left out */
    bool dependent;       /* programmatic dependent launch: it may start before the launch before it has ended */
    bool in_graph;        /* a node of a graph that was replayed */
    /* If `shared_known`, each block's shared memory, static and dynamic, is so many bytes from this offset. */
    bool shared_known;
    uint32_t shared_start, shared_bytes;
};

struct fp_counter {
    const char *name;
    uint64_t value;
};

/* It says that all of the launch's records have been given. It orders nothing. */
struct fp_launch_end {
    uint32_t launch;
    const char *error;         /* why it died */
    uint64_t start_ns, end_ns; /* both 0 if unknown */
    /* Totals that the producer knows and the records do not show. */
    const struct fp_counter *counters;
    uint32_t counter_count;
};

struct fp_copy {
    uint64_t stream, size;
    uint64_t dst, src; /* 0 for an end that no kernel can reach */
    bool fills;        /* a memset */
    bool staged;       /* its call looks synchronous, but may return before the bytes have landed */
    bool in_graph;
};

/* event_record, event_wait, event_sync, stream_sync and device_sync, each with the fields that apply. */
struct fp_sync {
    uint64_t event, stream;
    uint32_t device;
    bool programmatic; /* of an event_record: it fires when the stream's last launch triggers, not when that ends */
};

/* Something that the producer could not record or read. A trace with a gap is never clean. */
struct fp_gap {
    uint32_t launch; /* or FP_NO_LAUNCH */
    const char *reason;
};

struct fp_end {
    const char *abnormal; /* how the recording ended, if not with the program's own exit */
};

/* Strings other than a launch's kernel and a gap's reason may be NULL. */
struct fp_event {
    enum fp_event_type type;
    union {
        struct fp_header header;
        struct fp_site site;
        struct fp_alloc alloc;
        struct fp_free free;
        struct fp_stream stream;
        struct fp_launch launch;
        struct fp_launch_end launch_end;
        struct fp_copy copy;
        struct fp_sync sync;
        struct fp_gap gap;
        struct fp_end end;
    };
};

static inline uint64_t fp_volume(const uint32_t dims[3])
{
    return (uint64_t)dims[0] * dims[1] * dims[2];
}

/* The x, y and z of a linear index, x fastest. */
void fp_coordinates(const uint32_t dims[3], uint64_t index, uint32_t xyz[3]);
/* The linear index of a block's cluster; the block's rank in it goes to *rank. */
uint64_t fp_cluster_of(const struct fp_launch *launch, uint64_t block, uint32_t *rank);
/* The lanes that a warp of the launch has. */
uint32_t fp_warp_lanes(const struct fp_launch *launch, unsigned warp);

#endif
