/* Folds the findings that several traces or shards have in common. */
#include "lib/report/fold.h"
#include "lib/report/likeness.h"
#include "lib/report/sections.h"
#include "lib/text/kernel.h"

static struct fp_finding *finding_at(const void *item)
{
    return *(struct fp_finding *const *)item;
}

/* For the caller to free. */
static char *location_of(const struct fp_finding *finding)
{
    char *location = NULL;
    FP_EACH (access, finding->accesses) {
        struct fp_frame frame = fp_access_frame(access);
        char *place = frame.file ? fp_format("%s:%u", frame.file, frame.line) : fp_place_name(access->instruction);
        char *longer = fp_format("%s%s%s", location ? location : "", location ? " and " : "", place);
        free(place);
        free(location);
        location = longer;
    }
    return location;
}

/* The lines of a function that is not inlined make one finding for each kernel that calls it. */
static uint64_t hash_calling_kernels(const struct fp_finding *finding)
{
    uint64_t hash = 0;
    FP_EACH (access, finding->accesses) {
        const char *function = access->instruction->site.function;
        if (!access->kernel || !*function || fp_compare_text(function, access->kernel) == 0)
            continue;
        char *family = fp_kernel_family(access->kernel);
        hash += fp_hash(family, strlen(family));
        free(family);
    }
    return hash;
}

/* Findings are the same if they have the same lines with the same text, or one fingerprint in the same files. Files in
 * different folders stay apart, since nothing tells another checkout from another module. */
static void finding_keys(struct fp_grouping *grouping, const void *item)
{
    const struct fp_finding *finding = finding_at(item);
    bool has_lines = fp_has_location(finding);
    FP_EACH (access, finding->accesses)
        has_lines &= access->instruction->file || access->instruction->host;
    if (has_lines) {
        uint64_t key[] = {fp_hash_location(finding, FP_WHOLE_PATH, FP_WITH_LINES), fp_hash_source_text(finding),
                          hash_calling_kernels(finding)};
        fp_group_by(grouping, key, sizeof key);
    }
    /* A fingerprint of 0.1 may pass from one line to another. But an imported trace numbers instructions as they first
     * run, so without lines only the fingerprint can be trusted. */
    if (finding->identity.by_position || !has_lines) {
        const char *fingerprint = finding->identity.fingerprint;
        uint64_t key[] = {fp_hash_location(finding, FP_WHOLE_PATH, FP_WITHOUT_LINES),
                          fp_hash(fingerprint, strlen(fingerprint))};
        fp_group_by(grouping, key, sizeof key);
    }
}

/* Within a trace this agrees with fp_race_compare on any two examples that different shards can hold. */
static int prefer_finding(const void *left, const void *right)
{
    const struct fp_finding *a = finding_at(left), *b = finding_at(right);
    FP_ORDER_BY(FP_COMPARE(a->severity, b->severity));
    FP_ORDER_BY(FP_COMPARE(a->kind, b->kind));
    FP_ORDER_BY(fp_compare_text(a->trace, b->trace));
    FP_ORDER_BY(FP_COMPARE(a->precedence[0], b->precedence[0]));
    FP_ORDER_BY(FP_COMPARE(a->precedence[1], b->precedence[1]));
    return FP_COMPARE(a->target.address, b->target.address);
}

/* Negative if a folded finding should go by the names of `a`. */
static int prefer_identity(const struct fp_identity *a, const struct fp_identity *b)
{
    FP_ORDER_BY(FP_COMPARE(!a->by_position, !b->by_position));
    FP_ORDER_BY(strcmp(a->fingerprint, b->fingerprint));
    FP_ORDER_BY(fp_compare_text(a->by_position, b->by_position));
    FP_ORDER_BY(fp_compare_text(a->v1, b->v1));
    return fp_compare_text(a->v1_from_top, b->v1_from_top);
}

static void absorb_finding(struct fp_store *store, void *best, const void *item)
{
    struct fp_finding *finding = finding_at(best);
    const struct fp_finding *other = finding_at(item);
    finding->count += other->count;
    finding->partly_counted |= other->partly_counted;
    finding->kinds |= other->kinds;
    finding->same_value &= other->same_value;
    fp_strings_unite(store, &finding->kernels, &other->kernels);
    char *location = location_of(finding), *other_location = location_of(other);
    struct fp_identity names =
        prefer_identity(&other->identity, &finding->identity) < 0 ? other->identity : finding->identity;
    fp_absorb_identity(store, &finding->identity, location, &other->identity, other_location);
    fp_strings_add(store, &finding->identity.aliases, finding->identity.fingerprint);
    fp_strings_remove(&finding->identity.aliases, names.fingerprint);
    names.aliases = finding->identity.aliases;
    names.also_at = finding->identity.also_at;
    finding->identity = names;
    free(other_location);
    free(location);
}

static int compare_accesses(const struct fp_execution *a, const struct fp_execution *b)
{
    struct fp_frame in_a = fp_access_frame(a), in_b = fp_access_frame(b);
    if (in_a.file && in_b.file) {
        FP_ORDER_BY(fp_compare_text(in_a.file, in_b.file));
        FP_ORDER_BY(FP_COMPARE(in_a.line, in_b.line));
    }
    return fp_compare_places(a->instruction, b->instruction);
}

static int order_findings(const void *left, const void *right)
{
    const struct fp_finding *a = finding_at(left), *b = finding_at(right);
    FP_ORDER_BY(FP_COMPARE(a->severity, b->severity));
    for (size_t i = 0; i < FP_MIN(a->accesses.count, b->accesses.count); i++)
        FP_ORDER_BY(compare_accesses(&a->accesses.at[i], &b->accesses.at[i]));
    FP_ORDER_BY(FP_COMPARE(a->accesses.count, b->accesses.count));
    return strcmp(a->identity.fingerprint, b->identity.fingerprint);
}

void fp_fold_findings(struct fp_report *report)
{
    FP_FOLD(&report->store, report->findings, finding_keys, prefer_finding, absorb_finding, order_findings);
}
