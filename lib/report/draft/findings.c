#include "lib/report/draft/findings.h"

#include "lib/report/draft/cures.h"
#include "lib/report/draft/identity.h"
#include "lib/report/faults.h"

/* The findings so far, numbered by their keys. */
struct opening {
    struct fp_drafting *drafting;
    fp_open_findings *open;
    struct fp_interner keys;
};

/* It leaves folders out at first, so that the order is the same in every checkout. */
static int compare_frames(const struct fp_frame *a, const struct fp_frame *b)
{
    FP_ORDER_BY(strcmp(fp_base_name(a->file), fp_base_name(b->file)));
    FP_ORDER_BY(strcmp(a->file, b->file));
    return FP_COMPARE(a->line, b->line);
}

/* The order of a finding's accesses: by their own lines, then by their callers' from the outermost in. */
static int compare_sides(const struct fp_instruction *a, const struct fp_instruction *b)
{
    FP_ORDER_BY(FP_COMPARE(a->host, b->host));
    if (!a->file || !b->file)
        return fp_compare_places(a, b);
    FP_ORDER_BY(compare_frames(fp_site_frame(&a->site), fp_site_frame(&b->site)));
    for (uint32_t i = a->site.depth, j = b->site.depth;; i--, j--) {
        while (i && !fp_frame_counts(&a->site, &a->site.stack[i - 1]))
            i--;
        while (j && !fp_frame_counts(&b->site, &b->site.stack[j - 1]))
            j--;
        if (!i || !j)
            return FP_COMPARE(i, j);
        FP_ORDER_BY(compare_frames(&a->site.stack[i - 1], &b->site.stack[j - 1]));
    }
}

/* The access that is at fault stays first. In a race, and between two barriers, neither is. */
static struct fp_sides order_sides(struct fp_drafting *drafting, unsigned kind, const struct fp_access *accesses,
                                   size_t count)
{
    bool alike = kind < FP_KINDS || kind == FP_KIND_FIRST_FAULT + FP_FAULT_DIVERGENT_BARRIER;
    bool swap = alike && count == 2 &&
                compare_sides(fp_draft_instruction(drafting, accesses[0].site),
                              fp_draft_instruction(drafting, accesses[1].site)) > 0;
    return (struct fp_sides){{&accesses[swap], &accesses[!swap]}, count};
}

static uint32_t line_of(struct fp_drafting *drafting, uint32_t site)
{
    return site == FP_HOST_COPY ? FP_HOST_COPY : fp_names_line(&drafting->names, site);
}

static void add_blame(struct fp_drafting *drafting, struct fp_finding *finding, const struct fp_race *race)
{
    FP_LIST_NEW(drafting->store, finding->blamed, race->blamed_count);
    finding->blamed.count = 0;
    for (const struct fp_blame *blame = race->blamed; blame < race->blamed + race->blamed_count; blame++) {
        bool repeated = false;
        for (const struct fp_blame *earlier = race->blamed; earlier < blame; earlier++)
            repeated |=
                earlier->needs >= blame->needs && line_of(drafting, earlier->site) == line_of(drafting, blame->site);
        if (!repeated)
            finding->blamed.at[finding->blamed.count++] =
                (struct fp_narrow_scope){fp_draft_instruction(drafting, blame->site), blame->needs};
    }
}

static void add_accesses(struct fp_drafting *drafting, struct fp_open_finding *open, const struct fp_sides *sides)
{
    struct fp_execution *executions = FP_LIST_NEW(drafting->store, open->finding->accesses, sides->count);
    for (size_t i = 0; i < sides->count; i++) {
        const struct fp_access *access = sides->at[i], *other = sides->count == 2 ? sides->at[!i] : NULL;
        executions[i] = fp_draft_execution(drafting, access);
        if (access->site != FP_HOST_COPY) {
            executions[i].kernel = fp_draft_kernel_of(drafting, access->launch);
            executions[i].caller = fp_draft_caller(
                drafting, access->site, other && other->launch == access->launch ? other->site : FP_HOST_COPY);
        }
        open->sides[i] = (struct fp_context){.access = *access,
                                             .execution = &executions[i],
                                             .other_line = line_of(drafting, other ? other->site : FP_HOST_COPY),
                                             .before_sequence = UINT64_MAX};
    }
}

/* Counts one race or fault in its finding. If that is new, it starts as a copy of `example`. Races and faults come
 * sorted, so the first of a finding is its best example. */
static struct fp_open_finding *count_in_finding(struct opening *opening, const struct fp_finding *example,
                                                const struct fp_access *accesses, size_t count)
{
    struct fp_drafting *drafting = opening->drafting;
    struct fp_sides sides = order_sides(drafting, example->kind, accesses, count);
    struct fp_finding_key key = fp_finding_key(drafting, example->kind, &sides);
    uint32_t number = fp_intern(&opening->keys, &key, sizeof key);
    if (number == opening->open->count) {
        struct fp_finding *finding = FP_STORE_NEW(drafting->store, struct fp_finding);
        FP_PUSH(drafting->draft->findings) = finding;
        *finding = *example;
        finding->count = 0;
        finding->identity = fp_draft_identity(drafting, example->kind, &sides);
        finding->precedence[0] = accesses[0].launch;
        finding->precedence[1] = accesses[count - 1].launch;
        finding->target.has_offset = example->target.space == FP_SPACE_SHARED;
        finding->target.offset = finding->target.has_offset ? example->target.address & FP_SHARED_OFFSET_MASK : 0;
        FP_PUSH(*opening->open) = (struct fp_open_finding){.finding = finding};
        add_accesses(drafting, &opening->open->at[number], &sides);
    }
    struct fp_finding *finding = opening->open->at[number].finding;
    finding->count += example->count;
    finding->partly_counted |= example->partly_counted;
    finding->same_value &= example->same_value;
    finding->kinds |= example->kinds | FP_TERM(example->kind);
    fp_extend_identity(drafting, &finding->identity, &sides);
    for (size_t i = 0; i < count; i++)
        if (accesses[i].site != FP_HOST_COPY)
            fp_strings_add(drafting->store, &finding->kernels, fp_draft_kernel_of(drafting, accesses[i].launch));
    return &opening->open->at[number];
}

static void add_race(struct opening *opening, const struct fp_race *race)
{
    struct fp_finding example = {.category = FP_CATEGORY_RACE,
                                 .kind = race->kind,
                                 .severity = race->severity,
                                 .count = race->count,
                                 .partly_counted = race->partly_counted,
                                 .kinds = race->kinds,
                                 .target = {.space = race->space, .address = race->address},
                                 .same_instruction = race->same_instruction,
                                 .volatile_data = race->volatile_data,
                                 .same_value = fp_stores_same_value(opening->drafting->trace, race)};
    struct fp_open_finding *open = count_in_finding(opening, &example, race->accesses, 2);
    if (!open->race)
        add_blame(opening->drafting, open->finding, open->race = race);
}

static void add_fault(struct opening *opening, const struct fp_fault *fault)
{
    struct fp_finding example = {.category = FP_CATEGORY_FAULT,
                                 .kind = FP_KIND_FIRST_FAULT + fault->kind,
                                 .severity = fault->severity,
                                 .count = fault->count,
                                 .target = {.space = fault->space, .address = fault->address, .size = fault->size}};
    struct fp_open_finding *open =
        count_in_finding(opening, &example, fault->accesses, fault->access_count == 2 ? 2 : 1);
    if (!open->fault)
        open->fault = fault;
}

void fp_open_findings_of(struct fp_drafting *drafting, fp_open_findings *open)
{
    struct opening opening = {drafting, .open = open};
    FP_EACH (race, drafting->result->races)
        if (fp_draft_wants(drafting, FP_CATEGORY_RACE, race->space))
            add_race(&opening, race);
    FP_EACH (fault, drafting->result->faults)
        if (fp_draft_wants(drafting, FP_CATEGORY_FAULT, fault->space))
            add_fault(&opening, fault);
    fp_interner_free(&opening.keys);
}

/* A trace keeps the order of sequenced records only. Where those leave it open, the order in which one warp ran both
 * lines decides, and failing that a write is told as coming before a read. */
static uint32_t earlier_side(const struct fp_context sides[2])
{
    const struct fp_access *a = &sides[0].access, *b = &sides[1].access;
    if (b->site == FP_HOST_COPY)
        return 0;
    if (a->launch != b->launch)
        return b->launch < a->launch;
    if (a->block == b->block && a->thread / 32 == b->thread / 32)
        return b->position < a->position;
    if (sides[0].before_sequence <= sides[1].after_sequence || sides[1].before_sequence <= sides[0].after_sequence)
        return sides[1].before_sequence <= sides[0].after_sequence;
    if (sides[0].follows_other != sides[1].follows_other)
        return sides[0].follows_other;
    return b->writes && !a->writes;
}

void fp_close_finding(struct fp_drafting *drafting, const struct fp_open_finding *open)
{
    if (open->fault) {
        const struct fp_launch *launch = drafting->trace->launches.at[open->fault->accesses[0].launch].launch;
        fp_word_fault(drafting->store, open->finding, open->fault, launch);
        return;
    }
    open->finding->earlier = earlier_side(open->sides);
    fp_draft_cure(drafting, open->race, open->finding);
}
