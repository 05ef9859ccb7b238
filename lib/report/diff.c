#include "lib/report/diff.h"

const char *const fp_change_names[FP_CHANGES] = {"new", "fixed", "unchanged", "unverified"};

struct side {
    struct fp_finding *finding;
    struct side *partner;
};

/* Pairs the findings of two reports, one to one. */
struct pairing {
    FP_VEC(struct side) old, new;
    /* For each name that the old findings go by, a list of them. */
    struct fp_interner names;
    FP_VEC(size_t) first_link; /* from 1; 0 ends a list */
    FP_VEC(struct link {
        struct side *side;
        size_t next;
    })
    links;
};

static size_t *list_named(struct pairing *pairing, const char *name)
{
    uint32_t number = fp_intern(&pairing->names, name, strlen(name));
    if (number == pairing->first_link.count)
        FP_PUSH(pairing->first_link) = 0;
    return &pairing->first_link.at[number];
}

static void offer(struct pairing *pairing, struct side *old, const char *name)
{
    size_t *first = list_named(pairing, name);
    FP_PUSH(pairing->links) = (struct link){old, *first};
    *first = pairing->links.count;
}

static void claim(struct pairing *pairing, struct side *new, const char *name)
{
    for (size_t *first = list_named(pairing, name); *first && !new->partner;) {
        const struct link *link = &pairing->links.at[*first - 1];
        *first = link->next;
        if (!link->side->partner) {
            link->side->partner = new;
            new->partner = link->side;
        }
    }
}

/* Fingerprints come first. Aliases then pair what is left, so they can never take a finding from its true match. */
static void pair_findings(struct pairing *pairing, const struct fp_report *old, const struct fp_report *new)
{
    *pairing = (struct pairing){0};
    FP_EACH (finding, old->findings)
        FP_PUSH(pairing->old) = (struct side){*finding, NULL};
    FP_EACH (finding, new->findings)
        FP_PUSH(pairing->new) = (struct side){*finding, NULL};
    FP_EACH (finding, new->suppressed)
        FP_PUSH(pairing->new) = (struct side){*finding, NULL};
    FP_EACH (side, pairing->old)
        offer(pairing, side, side->finding->identity.fingerprint);
    FP_EACH (side, pairing->new)
        claim(pairing, side, side->finding->identity.fingerprint);
    FP_EACH (side, pairing->old)
        FP_EACH (alias, side->finding->identity.aliases)
            if (!side->partner)
                offer(pairing, side, *alias);
    FP_EACH (side, pairing->new) {
        claim(pairing, side, side->finding->identity.fingerprint);
        FP_EACH (alias, side->finding->identity.aliases)
            claim(pairing, side, *alias);
    }
}

static void free_pairing(struct pairing *pairing)
{
    free(pairing->old.at);
    free(pairing->new.at);
    free(pairing->first_link.at);
    free(pairing->links.at);
    fp_interner_free(&pairing->names);
}

static bool is_known(const struct side *new, enum fp_severity threshold)
{
    return new->partner && (fp_severity_reaches(new->partner->finding->severity, threshold) ||
                            !fp_severity_reaches(new->finding->severity, threshold));
}

void fp_mark_baseline(struct fp_report *report, const struct fp_report *baseline, enum fp_severity threshold)
{
    struct pairing pairing;
    pair_findings(&pairing, baseline, report);
    FP_EACH (side, pairing.new)
        side->finding->baseline = is_known(side, threshold) ? FP_BASELINE_UNCHANGED : FP_BASELINE_NEW;
    free_pairing(&pairing);
}

static const char *kernel_blind_spot(const struct fp_kernel_coverage *kernel, const struct fp_finding *finding)
{
    if (!kernel || !kernel->checked)
        return "its kernel was not checked in the new report";
    for (fp_term_set doubts = kernel->doubts; doubts;) {
        unsigned doubt = fp_take_first_term(&doubts, fp_doubts);
        if (doubt >= FP_DOUBT_CUT_SHORT || (doubt == FP_DOUBT_ERROR && finding->advice))
            return fp_doubts[doubt].meaning;
    }
    return NULL;
}

/* Why the new report could lack a finding that is still there, or NULL. `withheld` leads from the hash of each of its
 * kept lines' fingerprints to 1 + the first reason why that line gets no advice. */
static const char *blind_spot(const struct fp_report *new, const struct fp_map *withheld,
                              const struct fp_finding *finding)
{
    const struct fp_filters *filters = &new->filters;
    if ((filters->category && filters->category != finding->category) ||
        (filters->space && !finding->advice && filters->space != finding->target.space) ||
        (fp_is_speculative(finding) && !new->speculative))
        return "the new report's options leave it out";
    if (fp_report_is_sharded(new))
        return fp_doubts[FP_DOUBT_MISSING_SHARDS].meaning;
    FP_EACH (name, finding->kernels) {
        const char *reason = kernel_blind_spot(fp_report_kernel(new, *name), finding);
        if (reason)
            return reason;
    }
    const char *fingerprint = finding->identity.fingerprint;
    uint32_t doubt = fp_map_get(withheld, fp_hash(fingerprint, strlen(fingerprint)), 0);
    return doubt ? fp_doubts[doubt - 1].meaning : NULL;
}

static void add_missing(struct fp_diff *diff, const struct fp_report *new, const struct pairing *pairing)
{
    struct fp_map withheld = {0};
    FP_EACH (kept, new->kept) {
        const char *fingerprint = kept->identity.fingerprint;
        if (kept->withheld)
            *fp_map_slot(&withheld, fp_hash(fingerprint, strlen(fingerprint)), 0) =
                1 + (uint32_t)__builtin_ctzll(kept->withheld);
    }
    FP_EACH (side, pairing->old) {
        if (side->partner)
            continue;
        side->finding->baseline = FP_NO_BASELINE;
        side->finding->unverified_because = blind_spot(new, &withheld, side->finding);
        FP_PUSH(diff->findings[side->finding->unverified_because ? FP_UNVERIFIED : FP_FIXED]) = side->finding;
    }
    fp_map_free(&withheld);
}

struct fp_diff fp_report_diff(struct fp_report *old, struct fp_report *new, enum fp_severity threshold)
{
    struct fp_diff diff = {.unchecked = &new->unchecked};
    struct pairing pairing;
    pair_findings(&pairing, old, new);
    FP_EACH (side, pairing.new) {
        bool suppressed = (size_t)(side - pairing.new.at) >= new->findings.count;
        side->finding->baseline = FP_NO_BASELINE;
        if (!suppressed || side->partner)
            FP_PUSH(diff.findings[suppressed || is_known(side, threshold) ? FP_UNCHANGED : FP_NEW_FINDINGS]) =
                side->finding;
    }
    add_missing(&diff, new, &pairing);
    free_pairing(&pairing);
    return diff;
}

void fp_diff_free(struct fp_diff *diff)
{
    for (enum fp_change change = 0; change < FP_CHANGES; change++)
        free(diff->findings[change].at);
}
