/* Launches as events of the Chrome trace format, with a track for each stream. */
#ifndef FP_LIB_RENDER_STATS_PERFETTO_H
#define FP_LIB_RENDER_STATS_PERFETTO_H
#include "lib/support/map.h"
#include "lib/text/json_writer.h"

/* The streams that have been named so far. All zeros is none. */
struct fp_perfetto_tracks {
    struct fp_interner timed, untimed;
};

void fp_write_perfetto_launch(struct fp_json_writer *writer, struct fp_perfetto_tracks *tracks, const cJSON *launch);
void fp_perfetto_tracks_free(struct fp_perfetto_tracks *tracks);

#endif
