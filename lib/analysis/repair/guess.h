/* What the files that guess candidate edits share. */
#ifndef FP_LIB_ANALYSIS_REPAIR_GUESS_H
#define FP_LIB_ANALYSIS_REPAIR_GUESS_H
#include "lib/analysis/repair/candidates.h"

/* The guessing for one race. Sites are indexes in the trace. */
struct fp_guess {
    struct fp_candidate_edits *candidates;
    const struct fp_excerpt *excerpt;
    const struct fp_race *race;
    const struct fp_site *sites;
    enum fp_scope scope; /* for fences */
    bool added;
};

/* The index of the site's fp_site_frame. */
uint32_t fp_own_frame(const struct fp_site *site);
struct fp_edit fp_edit_at(const struct fp_guess *guess, enum fp_edit_kind kind, enum fp_edit_position position,
                          uint32_t site);
/* Adds a candidate if it is new and can be applied. With `outside_branch`, that is kept only if it is needed. */
void fp_offer(struct fp_guess *guess, enum fp_tier tier, struct fp_edit edit);
void fp_offer_instruction(struct fp_guess *guess, enum fp_tier tier, struct fp_edit edit, struct fp_site added);

enum fp_direction { FP_EARLIER, FP_LATER };
typedef bool fp_site_test(const struct fp_guess *guess, const struct fp_excerpt_site *site,
                          const struct fp_site *access);
typedef FP_VEC(uint32_t) fp_site_list;

/* The sites that pass the test and are the nearest such to some execution of the access's site. The caller frees the
 * list. */
fp_site_list fp_nearest(const struct fp_guess *guess, const struct fp_access *access, enum fp_direction direction,
                        fp_site_test *test);

/* guess_flags.c */
void fp_offer_widening(struct fp_guess *guess, enum fp_tier tier, uint32_t site);
void fp_offer_flags(struct fp_guess *guess);
/* guess_access.c */
void fp_offer_for_access(struct fp_guess *guess, const struct fp_access *access, const struct fp_access *other);
/* guess_barriers.c */
void fp_offer_barriers(struct fp_guess *guess, enum fp_tier tier, enum fp_edit_kind kind, bool may_leave_branch);

#endif
