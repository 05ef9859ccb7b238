/* Sites, threads and accesses as JSON. */
#ifndef FP_LIB_DESCRIBE_SITES_H
#define FP_LIB_DESCRIBE_SITES_H
#include "lib/analysis/result.h"
#include "lib/describe/places.h"

/* Where it is and what it does. */
cJSON *fp_describe_site(struct fp_places *places, uint32_t site);
/* The same with its function and its call stack. */
cJSON *fp_describe_site_fully(struct fp_places *places, uint32_t site);
/* Adds [x, y, z] for a linear index. */
void fp_add_coordinates(cJSON *object, const char *key, const uint32_t dims[3], uint64_t index);
/* Adds who made a device access to the description of its site. */
cJSON *fp_add_accessor(cJSON *site, const struct fp_trace *trace, const struct fp_access *access);
cJSON *fp_describe_host_copy(const struct fp_trace *trace, const struct fp_access *access);

#endif
