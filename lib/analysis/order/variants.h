/* The variants of the rules of order that a check replays beside the real ones. Most ask a what-if question, whose
 * answer names the cause of a race: if wider scopes would order two accesses, then a scope is too narrow. */
#ifndef FP_LIB_ANALYSIS_ORDER_VARIANTS_H
#define FP_LIB_ANALYSIS_ORDER_VARIANTS_H
#include "lib/analysis/order/hb.h"

enum fp_variant {
    FP_STRICT,       /* the real order */
    FP_LENIENT,      /* as if each strong read acquired */
    FP_LOCKLESS,     /* lenient, but no order passes from one holder of a lock to the next */
    FP_WIDE,         /* as if each scope held the whole device */
    FP_WIDE_LENIENT, /* both */
    FP_FENCED,       /* wide and lenient, and as if each strong write released */
    FP_LOCKSTEP,     /* as if shuffles and votes were warp barriers */
    /* The real order, but only along paths with a proxy fence of one kind. */
    FP_PROXY_GLOBAL,
    FP_PROXY_SHARED,
    FP_PROXY_MAP_RELEASED,
    FP_PROXY_MAP,         /* a release of the tensormap proxy and then an acquire; it needs the one before */
    FP_WIDE_PROXY_SHARED, /* FP_PROXY_SHARED on the order of FP_WIDE, which it needs */
    /* The first three again, with an edit that advice is trying. */
    FP_EDITED,
    FP_EDITED_LENIENT,
    FP_EDITED_LOCKLESS,
    FP_VARIANTS
};

static inline bool fp_is_proxy_variant(enum fp_variant variant)
{
    return variant >= FP_PROXY_GLOBAL && variant <= FP_WIDE_PROXY_SHARED;
}

/* The rules of a variant, less those that cannot matter in this schedule, so that variants which cannot differ have the
 * same rules. `states` has those of the earlier variants, and `edit` the rules of FP_EDITED. */
struct fp_variant_rules fp_variant_rules_for(const struct fp_schedule *schedule, enum fp_variant variant,
                                             struct fp_hb *const *states, const struct fp_variant_rules *edit);
bool fp_same_rules(const struct fp_variant_rules *a, const struct fp_variant_rules *b);

#endif
