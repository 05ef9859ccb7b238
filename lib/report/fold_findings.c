/* Folds the findings that several traces or shards have in common. */
#include "lib/report/fold.h"
#include "lib/report/sections.h"

static struct fp_finding *finding_at(const void *item)
{
    return *(struct fp_finding *const *)item;
}

/* For the caller to free. An imported trace numbers instructions as they first run, so without lines only the
 * fingerprint can be trusted, and the location is empty. */
static char *location_of(const struct fp_finding *finding)
{
    FP_EACH (access, finding->accesses)
        if (!access->instruction->file && !access->instruction->host)
            return fp_copy_string("");
    char *first = fp_place_name(finding->accesses.at[0].instruction);
    char *second = fp_place_name(finding->accesses.at[1].instruction), *both = fp_format("%s and %s", first, second);
    free(first);
    free(second);
    return both;
}

static void finding_keys(struct fp_grouping *grouping, const void *item)
{
    const struct fp_finding *finding = finding_at(item);
    char *location = location_of(finding);
    if (*location)
        fp_group_by_text(grouping, location);
    free(location);
    fp_group_by_text(grouping, finding->identity.fingerprint);
    FP_EACH (other, finding->identity.also_at)
        fp_group_by_text(grouping, *other);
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

static void absorb_finding(struct fp_store *store, void *best, const void *item)
{
    struct fp_finding *finding = finding_at(best);
    const struct fp_finding *other = finding_at(item);
    finding->count += other->count;
    finding->kinds |= other->kinds;
    fp_strings_unite(store, &finding->kernels, &other->kernels);
    char *location = location_of(finding), *other_location = location_of(other);
    fp_absorb_identity(store, &finding->identity, location, &other->identity, other_location);
    free(other_location);
    free(location);
}

static int order_findings(const void *left, const void *right)
{
    const struct fp_finding *a = finding_at(left), *b = finding_at(right);
    FP_ORDER_BY(FP_COMPARE(a->severity, b->severity));
    for (size_t i = 0; i < FP_MIN(a->accesses.count, b->accesses.count); i++)
        FP_ORDER_BY(fp_compare_places(a->accesses.at[i].instruction, b->accesses.at[i].instruction));
    return FP_COMPARE(a->accesses.count, b->accesses.count);
}

void fp_fold_findings(struct fp_report *report)
{
    FP_FOLD(&report->store, report->findings, finding_keys, prefer_finding, absorb_finding, order_findings);
}
