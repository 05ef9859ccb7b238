/* Writes an edited excerpt as a trace in memory, and analyzes that like any other. */
#ifndef FP_LIB_ANALYSIS_REPAIR_REPLAY_H
#define FP_LIB_ANALYSIS_REPAIR_REPLAY_H
#include "lib/analysis/repair/edited.h"

typedef FP_VEC(size_t) fp_event_indexes;

/* `streams` has the trace's definitions of streams. Returns false if the replay could not be made or checked. Otherwise
 * the caller ends *result with fp_result_free. Its races and faults name the sites, launches and copies of the original
 * trace; their positions in blocks mean nothing. */
bool fp_replay_edited(const struct fp_edited *edited, const fp_event_indexes *streams, bool check_lanes,
                      struct fp_result *result);

#endif
