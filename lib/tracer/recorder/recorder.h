/* Serves the processes of a recorded program, and writes a trace for each that uses the GPU. */
#ifndef FP_LIB_TRACER_RECORDER_RECORDER_H
#define FP_LIB_TRACER_RECORDER_RECORDER_H
#include "lib/io/output.h"
#include "lib/tracer/rewriter/kernel.h"

#define FP_DEFAULT_TRACE "fencepost.fpt"

struct fp_record_options {
    const char **kernels; /* globs; with none, all kernels */
    size_t kernel_count;
    struct fp_source_filter sources;
    uint64_t launch_skip, launch_count, max_bytes, ring_bytes;
    uint32_t sample; /* keep the plain accesses of one line of memory in so many */
    bool cache;
};

/* What became of one process's trace. It borrows all its strings. */
struct fp_trace_summary {
    const char *path;
    const char *error;    /* why it could not be written whole, or NULL */
    const char *abnormal; /* how it ended, or NULL */
    bool kept;
    bool direct, relayed; /* how its ring was written: see direct.h and preload/relay.h */
    uint32_t launches, traced;
    uint64_t records, bytes;
    const struct fp_interner *untraced; /* each is a kernel's name, a NUL, and why */
};

struct fp_recorder {
    const struct fp_record_options *options;
    int listener, lifeline;   /* see program.h */
    struct fp_output *output; /* open; the first process gets it */
    void *context;
    /* `compiling_seconds` is for how long a driver has been compiling one kernel, or 0. */
    void (*progress)(void *context, uint64_t records, uint64_t compiling_seconds);
    void (*finished)(void *context, const struct fp_trace_summary *summary);
};

/* Returns when the program and every process that connected have ended. */
void fp_recorder_serve(const struct fp_recorder *recorder);

#endif
