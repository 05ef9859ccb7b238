/* What analyze and explain share: the options that say what to check, and checking one trace. */
#ifndef FP_CMD_CHECKING_H
#define FP_CMD_CHECKING_H
#include "cmd/cli.h"
#include "lib/report/draft/draft.h"

struct cli_launch_range {
    uint64_t first, last;
};

/* All zeros checks everything. */
struct cli_checking {
    struct fp_analysis_options options;
    struct fp_filters filters;
    FP_VEC(const char *) kernels;
    FP_VEC(struct cli_launch_range) launches;
    const bool *only_kernels; /* NULL, or for each kernel of the trace at hand whether it is worth checking */
};

/* What the traces so far had for the filters to match. All zeros is nothing. */
struct cli_filter_uses {
    uint64_t most_launches;
    struct fp_interner symbols; /* of their kernels */
};

extern const struct cli_option cli_checking_options[];
/* The keys of --kernel and --launch, for a verb that has only those. */
enum { CLI_KERNEL = CLI_LONG_ONLY + 100, CLI_LAUNCH };

/* False if the key is not one of those options. */
bool cli_checking_option(struct cli_checking *checking, int key, const char *value);
/* For each launch, whether --kernel and --launch leave it out. The caller frees it. */
bool *cli_launches_to_skip(const struct cli_checking *checking, const struct fp_trace *trace);
void cli_note_launches(struct cli_filter_uses *uses, const struct fp_trace *trace);
/* After the last trace: adds to the pool's `unchecked` each --kernel and --launch that matched nothing. */
void cli_note_idle_filters(const struct cli_checking *checking, const struct cli_filter_uses *uses,
                           struct fp_report *pool);
/* Analyzes the trace, and adds its draft to the pool. */
bool cli_check_trace(const struct cli_checking *checking, const struct fp_trace *trace, struct fp_report *pool,
                     struct fp_error *err);
void cli_checking_free(struct cli_checking *checking);

#endif
