/* The exact check of a scene. */
#ifndef FP_LIB_ANALYSIS_CHECK_CHECK_H
#define FP_LIB_ANALYSIS_CHECK_CHECK_H
#include "lib/analysis/base/findings.h"
#include "lib/analysis/order/world.h"
#include "lib/analysis/scene/stage.h"

/* Adds the scene's races to the findings. `check_lanes` is the option of that name in analysis.h. */
void fp_check_scene(const struct fp_scene *scene, bool check_lanes, struct fp_findings *findings);
void fp_check_surveyed(const struct fp_survey *survey, bool check_lanes, struct fp_findings *findings);
/* Those within a launch, as if no other ran beside it. */
void fp_check_stage(struct fp_stage *stage, bool check_lanes, struct fp_findings *findings);

/* Whether each contested word is only ever touched under one lock that is used properly, so that no replay can find
 * anything. */
bool fp_all_guarded(const struct fp_survey *survey);

/* Names the fences and atomics that are too narrow to order one lane's access before another's, at a later time. */
void fp_blame(const struct fp_script *script, const uint32_t times[2], const uint32_t lanes[2], uint64_t *moves_allowed,
              struct fp_race *race);

enum fp_loss {
    FP_ANY_LOSS,
    FP_LOSS_FOR_PLAIN, /* disregards conflicts whose later access is strong and in another block */
};

/* Whether every conflict that is ordered stays so under other rules. If that would take too long to tell, false. */
bool fp_keeps_order(const struct fp_script *script, const struct fp_rules *rules, enum fp_loss loss);

#endif
