#include "lib/analysis/order/variants.h"

struct fp_variant_rules fp_variant_rules_for(const struct fp_schedule *schedule, enum fp_variant variant,
                                             struct fp_hb *const *states, const struct fp_variant_rules *edit)
{
    bool has_flags = schedule->scopes & ~(1U << FP_SCOPE_NONE) && !schedule->block_set->trace->header.unordered;
    bool has_narrow = has_flags && schedule->scopes & (1U << FP_SCOPE_CTA | 1U << FP_SCOPE_CLUSTER);
    if (variant == FP_WIDE_PROXY_SHARED)
        return (struct fp_variant_rules){
            .proxy_of = states[FP_WIDE], .proxy = FP_ASYNC_PROXY_SHARED, .widen = has_narrow};
    if (fp_is_proxy_variant(variant))
        return (struct fp_variant_rules){.proxy_of =
                                             states[variant == FP_PROXY_MAP ? FP_PROXY_MAP_RELEASED : FP_STRICT],
                                         .proxy = FP_ASYNC_PROXY_GLOBAL + (variant - FP_PROXY_GLOBAL)};
    struct fp_variant_rules rules = variant >= FP_EDITED ? *edit : (struct fp_variant_rules){0};
    if (variant >= FP_EDITED)
        variant -= FP_EDITED;
    rules.widen = has_narrow && (variant == FP_WIDE || variant == FP_WIDE_LENIENT || variant == FP_FENCED);
    rules.free_acquire = has_flags && (variant == FP_LENIENT || variant == FP_LOCKLESS || variant == FP_WIDE_LENIENT ||
                                       variant == FP_FENCED);
    rules.free_release = has_flags && variant == FP_FENCED;
    rules.collectives = variant == FP_LOCKSTEP && schedule->block_set->contents & FP_HAS_COLLECTIVE;
    rules.skip_locks = variant == FP_LOCKLESS && schedule->prepass->sections.count;
    return rules;
}

bool fp_same_rules(const struct fp_variant_rules *a, const struct fp_variant_rules *b)
{
    return a->widen == b->widen && a->free_acquire == b->free_acquire && a->free_release == b->free_release &&
           a->collectives == b->collectives && a->skip_locks == b->skip_locks && a->bare_writes == b->bare_writes &&
           a->scopes == b->scopes && a->proxy == b->proxy;
}
