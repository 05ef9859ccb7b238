#include "lib/report/diff.h"

#include "lib/report/pairing.h"

const char *const fp_change_names[FP_CHANGES] = {"new", "fixed", "unchanged", "unverified"};

static bool is_known(const struct fp_paired *new, enum fp_severity threshold)
{
    return new->partner && (fp_severity_reaches(new->partner->severity, threshold) ||
                            !fp_severity_reaches(new->finding->severity, threshold));
}

static void note_resemblance(const struct fp_paired *new)
{
    if (new->resembles && !new->partner)
        new->finding->resembles = new->resembles->identity.fingerprint;
}

void fp_mark_baseline(struct fp_report *report, const struct fp_report *baseline, enum fp_severity threshold)
{
    struct fp_pairing pairing = fp_pair_findings(baseline, report);
    FP_EACH (side, pairing.new) {
        side->finding->baseline = is_known(side, threshold) ? FP_BASELINE_UNCHANGED : FP_BASELINE_NEW;
        note_resemblance(side);
    }
    fp_pairing_free(&pairing);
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

static void add_missing(struct fp_diff *diff, const struct fp_report *new, const struct fp_pairing *pairing)
{
    struct fp_map withheld = {0};
    FP_EACH (kept, new->kept) {
        const char *fingerprint = kept->identity.fingerprint;
        if (kept->withheld)
            *fp_map_slot(&withheld, fp_hash(fingerprint, strlen(fingerprint)), 0) =
                1 + (uint32_t)__builtin_ctzll(kept->withheld);
    }
    FP_EACH (side, pairing->old) {
        if (side->partner || fp_is_further_advice(side->finding->advice))
            continue;
        side->finding->baseline = FP_NO_BASELINE;
        side->finding->unverified_because = blind_spot(new, &withheld, side->finding);
        FP_PUSH(diff->findings[side->finding->unverified_because ? FP_UNVERIFIED : FP_FIXED]) = side->finding;
    }
    fp_map_free(&withheld);
}

struct fp_diff fp_report_diff(struct fp_report *old, struct fp_report *new, enum fp_severity threshold)
{
    struct fp_diff diff = {.new = new};
    struct fp_pairing pairing = fp_pair_findings(old, new);
    FP_EACH (side, pairing.new) {
        bool suppressed = (size_t)(side - pairing.new.at) >= new->findings.count;
        side->finding->baseline = FP_NO_BASELINE;
        note_resemblance(side);
        if ((!suppressed || side->partner) && !fp_is_further_advice(side->finding->advice))
            FP_PUSH(diff.findings[suppressed || is_known(side, threshold) ? FP_UNCHANGED : FP_NEW_FINDINGS]) =
                side->finding;
    }
    add_missing(&diff, new, &pairing);
    fp_pairing_free(&pairing);
    diff.verdict = fp_verdict(&diff.findings[FP_NEW_FINDINGS], threshold == FP_NOTE, &new->unchecked);
    return diff;
}

void fp_diff_free(struct fp_diff *diff)
{
    for (enum fp_change change = 0; change < FP_CHANGES; change++)
        free(diff->findings[change].at);
}
