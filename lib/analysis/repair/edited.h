/* An excerpt with edits made in it: the sites and records that the edited program would have given. */
#ifndef FP_LIB_ANALYSIS_REPAIR_EDITED_H
#define FP_LIB_ANALYSIS_REPAIR_EDITED_H
#include "lib/analysis/repair/edit.h"
#include "lib/analysis/repair/excerpt.h"

struct fp_edited {
    const struct fp_excerpt *excerpt;
    const struct fp_edit *edits;
    size_t edit_count;
    FP_VEC(struct fp_site) sites; /* the excerpt's, and then those of added instructions */
    fp_excerpt_blocks blocks;
    fp_excerpt_records records; /* in each block, in an order in which they could run */
};

/* Returns false if the edited program could hang, or if some threads would not come to an added barrier. In either case
 * the caller ends *edited with fp_edited_free. */
bool fp_apply_edits(const struct fp_excerpt *excerpt, const struct fp_edit *edits, size_t count,
                    struct fp_edited *edited);
void fp_edited_free(struct fp_edited *edited);

/* The rest is for the files that apply edits. */

/* For each record, the lanes that pass the edit's position just before it; or for the positions after a line or a
 * write, just after it. The caller frees the list. */
uint32_t *fp_lanes_passing(const struct fp_edited *edited, const struct fp_edit *edit);
/* For each of the excerpt's sites, whether it is on the edit's line. The caller frees the list. */
bool *fp_sites_on_line(const struct fp_excerpt *excerpt, const struct fp_edit *edit);

static inline bool fp_stands_after(const struct fp_edit *edit)
{
    return edit->position == FP_AFTER_LINE || edit->position == FP_AFTER_WRITE;
}

/* barriers.c and barrier_order.c. These return false as fp_apply_edits does. The first counts a barrier into the
 * records, and the second puts them in order once all barriers have been counted. */
bool fp_count_barrier(struct fp_edited *edited, const struct fp_edit *edit);
bool fp_order_by_barriers(struct fp_edited *edited);
/* parity.c. It also returns false if there is nothing to change. */
bool fp_fix_parity(struct fp_edited *edited, const struct fp_edit *edit);

/* Whether another thread could be waiting for the record. Accesses that race are data, not signals. */
bool fp_record_signals(const struct fp_edited *edited, const struct fp_excerpt_record *record);

#endif
