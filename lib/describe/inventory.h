/* What a trace holds and what it lacks, without analyzing it. */
#ifndef FP_LIB_DESCRIBE_INVENTORY_H
#define FP_LIB_DESCRIBE_INVENTORY_H
#include "lib/text/json.h"
#include "tracefmt/trace.h"

/* Fails only if the trace is damaged. The caller ends *inventory with cJSON_Delete. */
bool fp_take_inventory(const struct fp_trace *trace, cJSON **inventory, struct fp_error *err);

#endif
