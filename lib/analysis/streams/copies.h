/* Races between launches and host copies. */
#ifndef FP_LIB_ANALYSIS_STREAMS_COPIES_H
#define FP_LIB_ANALYSIS_STREAMS_COPIES_H
#include "lib/analysis/base/findings.h"
#include "lib/analysis/scene/scene.h"
#include "lib/analysis/streams/collisions.h"

/* The scene has the launches that collide or communicate, and the copies that they may race with. It contests the
 * collisions' bytes. */
void fp_check_copies(const struct fp_scene *scene, const fp_collisions *collisions, struct fp_findings *findings);

#endif
