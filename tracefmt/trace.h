/* Opens a .fpt file: reads its events and finds each launch's records, without decoding those. */
#ifndef FP_TRACEFMT_TRACE_H
#define FP_TRACEFMT_TRACE_H
#include "lib/support/error.h"
#include "lib/support/memory.h"
#include "tracefmt/event.h"

enum { FP_FORMAT_VERSION = 2, FP_MAGIC_SIZE = 8 };
extern const uint8_t fp_magic[FP_MAGIC_SIZE];

/* Of linear block indexes; both ends are in it. */
struct fp_block_range {
    uint64_t first, last;
};

typedef FP_VEC(struct fp_block_range) fp_block_ranges;

/* Some of a launch's records, compressed together. */
struct fp_part {
    uint64_t offset, checksum;
    uint32_t size, raw_size, segments;
    uint64_t records;
    uint64_t first_turn, last_turn; /* as for a launch, below */
    struct fp_block_range blocks;   /* it has no others */
    struct fp_part *next;
};

struct fp_launch_entry {
    const struct fp_launch *launch;
    const struct fp_launch_end *end; /* NULL if the trace stops first */
    size_t event;                    /* the index of its launch event */
    uint32_t kernel;                 /* launches of one kernel name share this number, from 0 */
    uint64_t records;
    uint64_t first_turn, last_turn; /* bounds of its turns' sequence numbers; first > last if it has none */
    bool interleaved;               /* those bounds meet another launch's */
    uint64_t stored_bytes;
    uint32_t part_count;
    struct fp_part *parts, *last_part;
};

/* Read-only once open, so threads may share it. */
struct fp_trace {
    char *name; /* for messages */
    int fd;
    uint64_t serial; /* tells it from any other that the process has opened */
    uint64_t file_bytes;
    uint32_t version; /* of the file's format */
    struct fp_header header;
    FP_VEC(struct fp_event) events; /* all but the sites, in order */
    FP_VEC(struct fp_site) sites;
    FP_VEC(struct fp_launch_entry) launches;
    FP_VEC(const char *) kernels;
    /* NULL if the end event was read. Otherwise where the file stops, in a sentence; its whole chunks are usable. */
    const char *cut_short;
    struct fp_arena arena;
};

/* Takes over `fd`, a seekable file, even if it fails. On success the caller ends *out with fp_trace_close. */
bool fp_trace_open(int fd, const char *name, struct fp_trace **out, struct fp_error *err);
/* Accepts NULL. */
void fp_trace_close(struct fp_trace *trace);

/* Whether the stored bytes of a launch's parts have their checksums. */
bool fp_launch_is_intact(const struct fp_trace *trace, uint32_t launch);

#endif
