/* Turns a typed line into an event. */
#ifndef FP_LIB_INPUT_JSONL_PARSE_EVENT_H
#define FP_LIB_INPUT_JSONL_PARSE_EVENT_H
#include "lib/io/lines.h"
#include "lib/support/map.h"
#include "lib/text/json.h"
#include "tracefmt/event.h"

/* `object` is the parsed `line`. `launches` maps a launch's id to its index plus 1. The event borrows from `object` and
 * from `arena`. A header sets *version, by which later lines are read. */
bool fp_parse_event(const struct fp_line *line, const cJSON *object, const struct fp_map *launches, uint64_t *version,
                    struct fp_arena *arena, struct fp_event *event, struct fp_error *err);

/* The index of the site or launch (`what`) with that id, in a map of the form above. */
bool fp_find_defined(const struct fp_map *ids, const char *what, uint64_t id, uint32_t *index, struct fp_error *err);

#endif
