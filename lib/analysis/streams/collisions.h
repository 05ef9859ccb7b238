/* Where launches or copies meet host copies that streams, events and the host leave unordered. */
#ifndef FP_LIB_ANALYSIS_STREAMS_COLLISIONS_H
#define FP_LIB_ANALYSIS_STREAMS_COLLISIONS_H
#include "lib/analysis/streams/footprints.h"

/* Bytes of a launch's site, or of a copy (FP_HOST_COPY), with the first such copy that conflicts with it there. */
struct fp_collision {
    struct fp_range bytes;
    uint32_t op, site;
    uint32_t copy; /* its operation */
};

typedef FP_VEC(struct fp_collision) fp_collisions;

/* From exact footprints that are sifted. */
fp_collisions fp_find_collisions(const fp_footprints *footprints, struct fp_host_order *order);
/* The first that touches the bytes, or NULL. */
const struct fp_collision *fp_collision_at(const fp_collisions *collisions, uint32_t op, uint32_t site,
                                           struct fp_range bytes);

#endif
