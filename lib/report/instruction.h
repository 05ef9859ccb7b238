/* Instructions and their executions as a report tells of them, without the trace that they came from. */
#ifndef FP_LIB_REPORT_INSTRUCTION_H
#define FP_LIB_REPORT_INSTRUCTION_H
#include "lib/report/store.h"
#include "tracefmt/site.h"

/* A site of the trace, or a call by the host. All the items of a report that name one share it. */
struct fp_instruction {
    /* With its function demangled. A saved report keeps only the op, order, scope, opcode, function and stack. */
    struct fp_site site;
    const char *file; /* with the next two, the site's fp_site_frame; NULL without line information */
    uint32_t line;
    uint64_t text_hash;
    uint32_t number; /* without line information: how many sites of its function come before it */
    enum fp_host_call { FP_ON_DEVICE, FP_HOST_COPIES, FP_HOST_FREES } host;
};

extern const struct fp_instruction fp_copy_by_host, fp_free_by_host;

static inline struct fp_frame fp_instruction_frame(const struct fp_instruction *instruction)
{
    return (struct fp_frame){.file = instruction->file, .line = instruction->line, .text_hash = instruction->text_hash};
}

/* Whether a frame of the site is the user's concern: it is not the toolkit's, or all of them are. */
static inline bool fp_frame_counts(const struct fp_site *site, const struct fp_frame *frame)
{
    return !fp_frame_in_toolkit(frame) || fp_frame_in_toolkit(fp_site_frame(site));
}

/* A synchronizing instruction that a warp ran near an access. */
struct fp_nearby_sync {
    const struct fp_instruction *instruction;
    uint64_t times;
    bool other_lanes; /* the thread that made the access took no part */
};

typedef FP_LIST(const struct fp_nearby_sync) fp_nearby_syncs;

/* One execution of an instruction by one thread, or one call by the host. */
struct fp_execution {
    const struct fp_instruction *instruction;
    /* Both are NULL but in a finding. `caller` is a frame of the stack, where that is a better place than the
     * instruction's own line to show the finding and to fix it: the line that calls a helper. */
    const char *kernel;
    const struct fp_frame *caller;
    uint64_t stream;
    uint64_t size; /* of a host copy, which has none of the rest but `writes` */
    uint32_t launch, block[3], thread[3], warp;
    uint32_t lane;     /* 32 if a saved report does not say */
    uint64_t position; /* names the record within its block */
    bool writes;

    bool has_context; /* whether the rest is known */
    uint64_t epoch;   /* the fences and barriers that the thread ran before it */
    fp_nearby_syncs before, after;
};

/* "scan.cu:15", or what stands for it without line information. The caller frees it. */
char *fp_place_name(const struct fp_instruction *instruction);
/* The same without the file's folder. */
char *fp_short_place_name(const struct fp_instruction *instruction);
/* Its caller, or else its instruction's own line. The file is NULL without line information. */
struct fp_frame fp_access_frame(const struct fp_execution *access);
/* As fp_short_place_name, for that frame. */
char *fp_short_access_place(const struct fp_execution *access);
/* As fp_short_place_name, and with the line that calls it, if there is one. */
char *fp_short_place_and_caller(const struct fp_instruction *instruction);
/* By file and line; then those that have none. */
int fp_compare_places(const struct fp_instruction *a, const struct fp_instruction *b);
const char *fp_base_name(const char *path);

/* Such as "write" or "atomic". */
const char *fp_access_noun(const struct fp_execution *access);
bool fp_is_asynchronous(const struct fp_execution *access);
bool fp_is_atomic(const struct fp_execution *access);

#endif
