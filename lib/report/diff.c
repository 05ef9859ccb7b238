#include "lib/report/diff.h"

#include "lib/report/fold.h"
#include "lib/report/report.h"

struct side {
    cJSON *finding;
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
static void pair_findings(struct pairing *pairing, const cJSON *old, const cJSON *new)
{
    *pairing = (struct pairing){0};
    FP_JSON_EACH (finding, fp_json_get(old, "findings"))
        FP_PUSH(pairing->old) = (struct side){finding, NULL};
    FP_JSON_EACH (finding, fp_json_get(new, "findings"))
        FP_PUSH(pairing->new) = (struct side){finding, NULL};
    FP_JSON_EACH (finding, fp_json_get(new, "suppressed"))
        FP_PUSH(pairing->new) = (struct side){finding, NULL};
    FP_EACH (side, pairing->old)
        offer(pairing, side, fp_json_text(side->finding, "fingerprint"));
    FP_EACH (side, pairing->new)
        claim(pairing, side, fp_json_text(side->finding, "fingerprint"));
    FP_EACH (side, pairing->old)
        FP_JSON_EACH (alias, side->partner ? NULL : fp_json_get(side->finding, "aliases"))
            offer(pairing, side, fp_json_as_text(alias));
    FP_EACH (side, pairing->new) {
        if (side->partner)
            continue;
        claim(pairing, side, fp_json_text(side->finding, "fingerprint"));
        FP_JSON_EACH (alias, fp_json_get(side->finding, "aliases"))
            claim(pairing, side, fp_json_as_text(alias));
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
    return new->partner && (fp_severity_reaches(fp_severity_of(new->partner->finding), threshold) ||
                            !fp_severity_reaches(fp_severity_of(new->finding), threshold));
}

void fp_mark_baseline(cJSON *report, const cJSON *baseline, enum fp_severity threshold)
{
    struct pairing pairing;
    pair_findings(&pairing, baseline, report);
    FP_EACH (side, pairing.new)
        fp_json_set(side->finding, "baseline", fp_json_string(is_known(side, threshold) ? "unchanged" : "new"));
    free_pairing(&pairing);
}

static const char *kernel_blind_spot(const cJSON *kernel, const cJSON *finding)
{
    if (!fp_json_count(kernel, "checked"))
        return "its kernel was not checked in the new report";
    FP_JSON_EACH (name, fp_json_get(kernel, "doubts")) {
        const char *doubt = fp_json_as_text(name);
        unsigned index = fp_term_index(fp_doubts, FP_DOUBTS, doubt);
        if (index >= FP_DOUBT_CUT_SHORT || (index == FP_DOUBT_ERROR && fp_is_advice(finding)))
            return fp_term_meaning(fp_doubts, FP_DOUBTS, doubt);
    }
    return NULL;
}

struct coverage {
    const cJSON *options;
    struct fp_index kernels, kept;
    bool sharded;
};

static bool filtered_out(const cJSON *options, const cJSON *finding, const char *key)
{
    const char *wanted = fp_json_text(options, key);
    return *wanted && fp_json_get(finding, key) && !fp_json_is(finding, key, wanted);
}

/* Why the new report could lack a finding that is still there, or NULL. */
static const char *blind_spot(struct coverage *coverage, const cJSON *finding)
{
    const cJSON *options = coverage->options;
    if (filtered_out(options, finding, "category") || filtered_out(options, finding, "space") ||
        (fp_json_flag(finding, "speculative") && !fp_json_flag(options, "speculative")))
        return "the new report's options leave it out";
    if (coverage->sharded)
        return fp_doubts[FP_DOUBT_MISSING_SHARDS].meaning;
    FP_JSON_EACH (name, fp_json_get(finding, "kernels")) {
        const char *reason = kernel_blind_spot(*fp_index_slot(&coverage->kernels, fp_json_as_text(name)), finding);
        if (reason)
            return reason;
    }
    const cJSON *kept = *fp_index_slot(&coverage->kept, fp_json_text(finding, "fingerprint"));
    const cJSON *withheld = fp_json_first(fp_json_get(kept, "withheld"));
    return withheld ? fp_term_meaning(fp_doubts, FP_DOUBTS, fp_json_as_text(withheld)) : NULL;
}

static void move_finding(cJSON *diff, const char *list, cJSON *report, cJSON *finding)
{
    cJSON *findings = fp_json_get(report, "findings");
    fp_json_remove(finding, "baseline");
    fp_json_append(fp_json_get(diff, list), cJSON_DetachItemViaPointer(findings, finding));
}

static void add_missing(cJSON *diff, cJSON *old, const cJSON *new, const struct pairing *pairing)
{
    struct coverage coverage = {.options = fp_json_get(new, "options"), .sharded = fp_report_is_sharded(new)};
    fp_index_items(&coverage.kernels, fp_json_get(new, "kernels"), "name");
    fp_index_items(&coverage.kept, fp_json_get(new, "kept"), "fingerprint");
    FP_EACH (side, pairing->old) {
        if (side->partner)
            continue;
        const char *reason = blind_spot(&coverage, side->finding);
        if (reason)
            fp_json_set(side->finding, "unverified_because", fp_json_string(reason));
        move_finding(diff, reason ? "unverified" : "fixed", old, side->finding);
    }
    fp_index_free(&coverage.kernels);
    fp_index_free(&coverage.kept);
}

cJSON *fp_report_diff(cJSON *old, cJSON *new, enum fp_severity threshold)
{
    static const char *const lists[] = {"new", "fixed", "unchanged", "unverified", "unchecked"};
    cJSON *diff = cJSON_CreateObject();
    for (size_t i = 0; i < FP_COUNT(lists); i++)
        fp_json_add(diff, lists[i], cJSON_CreateArray());
    struct pairing pairing;
    pair_findings(&pairing, old, new);
    size_t shown = (size_t)cJSON_GetArraySize(fp_json_get(new, "findings"));
    for (size_t i = 0; i < pairing.new.count; i++) {
        const struct side *side = &pairing.new.at[i];
        if (i < shown)
            move_finding(diff, is_known(side, threshold) ? "unchanged" : "new", new, side->finding);
        else if (side->partner)
            fp_json_append(fp_json_get(diff, "unchanged"), cJSON_Duplicate(side->finding, true));
    }
    add_missing(diff, old, new, &pairing);
    fp_move_items(fp_json_get(diff, "unchecked"), fp_json_get(new, "unchecked"));
    free_pairing(&pairing);
    return diff;
}
