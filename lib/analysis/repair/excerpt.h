/* An excerpt is the part of a trace on which edits are tried: some blocks of some launches, and the host's calls
 * between those. Its records are a flat list, which is easy to add to and to reorder. */
#ifndef FP_LIB_ANALYSIS_REPAIR_EXCERPT_H
#define FP_LIB_ANALYSIS_REPAIR_EXCERPT_H
#include "lib/analysis/result.h"
#include "lib/support/map.h"
#include "tracefmt/pieces.h"

/* Sequence numbers are multiplied by this, which leaves room for added records. */
enum { FP_SEQUENCE_STEP = 4 };
/* An excerpt stops growing once it has more records than this, and is then of no use. */
enum { FP_MOST_EXCERPT_RECORDS = 1 << 15 };

/* One record. Its sites are indexes in the excerpt's own list. */
struct fp_excerpt_record {
    const struct fp_segment *segment; /* with `step`: NULL if an edit added the record */
    const struct fp_step *step;
    uint64_t sequence; /* its own if it is a turn, else that of its warp's last turn */
    uint32_t site;
    uint32_t line_site; /* a site on its line: its own, unless it was added */
    uint32_t mask;
    uint32_t phase; /* how many barriers of the whole block came before it */
    uint8_t warp;
    bool parity_flipped;
    /* It is a volatile store that races, and now follows an added fence directly. The rules would take it for a flag
     * and drop its races, cured or not, so the replay puts a harmless access in between. */
    bool needs_spacer;
    /* How many added barriers its threads have passed: those of a cluster or the grid in the whole launch, and the
     * others in this phase. */
    uint32_t wide_barriers, block_barriers, warp_barriers;
};

typedef FP_VEC(struct fp_excerpt_record) fp_excerpt_records;

struct fp_excerpt_block {
    uint32_t run;      /* index in `runs` */
    uint64_t index;    /* linear */
    size_t first, end; /* its records, which keep each warp's order and the order of phases */
};

typedef FP_VEC(struct fp_excerpt_block) fp_excerpt_blocks;

struct fp_excerpt_site {
    const struct fp_site *site;
    uint32_t index; /* in the trace */
    uint32_t rank;  /* by position in the source; sites with one call stack have the same */
    bool races;     /* as data, in the excerpt as it is; for the user of the excerpt to set */
    bool global;    /* it reached global memory */
};

/* All zeros but the trace is an empty one. */
struct fp_excerpt {
    const struct fp_trace *trace;
    size_t first_event, last_event;
    bool has_all_blocks;        /* of each of its launches */
    FP_VEC(struct fp_run) runs; /* ascending by launch */
    fp_excerpt_blocks blocks;   /* by run */
    fp_excerpt_records records;
    FP_VEC(struct fp_excerpt_site) sites;
    struct fp_map site_numbers;
    uint32_t ranks;
};

/* Adds all the blocks of a run, and takes the run over. If `around` is given and its block has more than `most`
 * records, only some phases of each block are taken: about that many records, up to the phase after the access's. */
void fp_excerpt_add(struct fp_excerpt *excerpt, const struct fp_run *run, const struct fp_access *around, size_t most);
/* After the last run. */
void fp_excerpt_finish(struct fp_excerpt *excerpt);
void fp_excerpt_free(struct fp_excerpt *excerpt);

static inline bool fp_same_frame(const struct fp_frame *a, const struct fp_frame *b)
{
    return a->line == b->line && strcmp(a->file, b->file) == 0;
}

/* Whether the site stands on the line of another's frame, itself or through calls. */
bool fp_is_on_line(const struct fp_site *site, const struct fp_site *other, uint32_t frame);

static inline const struct fp_site *fp_line_site(const struct fp_excerpt *excerpt,
                                                 const struct fp_excerpt_record *record)
{
    return excerpt->sites.at[record->line_site].site;
}

#endif
