/* Where the warps of a launch stood when it died or its trace stopped. */
#ifndef FP_LIB_DESCRIBE_POSTMORTEM_H
#define FP_LIB_DESCRIBE_POSTMORTEM_H
#include "lib/describe/allocations.h"
#include "lib/describe/places.h"
#include "tracefmt/run.h"

/* `live` stands at the launch. */
cJSON *fp_describe_postmortem(struct fp_places *places, const struct fp_run *run, const struct fp_allocations *live);

#endif
