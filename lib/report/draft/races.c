#include "lib/report/draft/races.h"

#include "lib/report/fix.h"

/* The order of a finding's accesses. It leaves folders out at first, as a fingerprint does. */
static int compare_sides(const struct fp_instruction *a, const struct fp_instruction *b)
{
    FP_ORDER_BY(FP_COMPARE(a->host, b->host));
    if (a->file && b->file)
        FP_ORDER_BY(strcmp(fp_base_name(a->file), fp_base_name(b->file)));
    return fp_compare_places(a, b);
}

static const char *fingerprint(struct fp_drafting *drafting, const struct fp_access *const sides[2],
                               enum fp_anchor first, enum fp_anchor second)
{
    enum { HOST_ANCHOR = 1 };
    uint64_t anchors[2];
    for (int i = 0; i < 2; i++)
        anchors[i] = sides[i]->site == FP_HOST_COPY
                         ? HOST_ANCHOR
                         : fp_anchored(&drafting->anchors, sides[i]->site)->anchors[i ? second : first];
    return fp_draft_fingerprint(drafting, anchors[0], anchors[1]);
}

static void add_alias(struct fp_drafting *drafting, struct fp_identity *identity, const char *alias)
{
    if (strcmp(alias, identity->fingerprint) != 0)
        fp_strings_add(drafting->store, &identity->aliases, alias);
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

static struct fp_open_finding open_finding(struct fp_drafting *drafting, const struct fp_race *race,
                                           const struct fp_access *const sides[2])
{
    struct fp_finding *finding = FP_PUSH(drafting->draft->findings) = FP_STORE_NEW(drafting->store, struct fp_finding);
    *finding =
        (struct fp_finding){.category = FP_CATEGORY_RACE,
                            .kind = race->kind,
                            .severity = race->severity,
                            .identity = {.fingerprint = fingerprint(drafting, sides, FP_ANCHOR_HOME, FP_ANCHOR_HOME)},
                            .target = {.space = race->space, .address = race->address},
                            .precedence = {race->accesses[0].launch, race->accesses[1].launch},
                            .same_instruction = race->same_instruction,
                            .volatile_data = race->volatile_data};
    if (race->space == FP_SPACE_SHARED) {
        finding->target.has_offset = true;
        finding->target.offset = race->address & ((1U << FP_RANK_SHIFT) - 1);
    }
    /* For lines added below both accesses, and between them. */
    add_alias(drafting, &finding->identity, fingerprint(drafting, sides, FP_ANCHOR_HOME_TOP, FP_ANCHOR_HOME_TOP));
    add_alias(drafting, &finding->identity, fingerprint(drafting, sides, FP_ANCHOR_HOME_TOP, FP_ANCHOR_HOME));
    add_blame(drafting, finding, race);
    struct fp_open_finding open = {.finding = finding};
    FP_LIST_NEW(drafting->store, finding->accesses, 2);
    for (int i = 0; i < 2; i++) {
        finding->accesses.at[i] = fp_draft_execution(drafting, sides[i]);
        if (sides[i]->site != FP_HOST_COPY)
            finding->accesses.at[i].kernel = fp_draft_kernel_of(drafting, sides[i]->launch);
        open.sides[i] = (struct fp_context){.access = *sides[i],
                                            .execution = &finding->accesses.at[i],
                                            .other_line = line_of(drafting, sides[!i]->site),
                                            .before_sequence = UINT64_MAX};
    }
    return open;
}

static void add_race(struct fp_drafting *drafting, struct fp_finding *finding, const struct fp_race *race,
                     const struct fp_access *const sides[2])
{
    finding->count += race->count;
    finding->kinds |= race->kinds | FP_TERM(race->kind);
    add_alias(drafting, &finding->identity, fingerprint(drafting, sides, FP_ANCHOR_FAMILY, FP_ANCHOR_FAMILY));
    add_alias(drafting, &finding->identity, fingerprint(drafting, sides, FP_ANCHOR_FUNCTION, FP_ANCHOR_FUNCTION));
    for (int i = 0; i < 2; i++)
        if (sides[i]->site != FP_HOST_COPY)
            fp_strings_add(drafting->store, &finding->kernels, fp_draft_kernel_of(drafting, sides[i]->launch));
}

void fp_open_races(struct fp_drafting *drafting, fp_open_findings *open)
{
    struct fp_map numbers = {0};
    /* The races are sorted, so the first for two lines is their best example. */
    FP_EACH (race, drafting->result->races) {
        if (!fp_draft_wants(drafting, FP_CATEGORY_RACE, race->space))
            continue;
        bool swap = compare_sides(fp_draft_instruction(drafting, race->accesses[0].site),
                                  fp_draft_instruction(drafting, race->accesses[1].site)) > 0;
        const struct fp_access *const sides[2] = {&race->accesses[swap], &race->accesses[!swap]};
        const struct fp_open_finding *entry =
            FP_ITEM_FOR(*open, &numbers, line_of(drafting, sides[0]->site), line_of(drafting, sides[1]->site),
                        open_finding(drafting, race, sides));
        add_race(drafting, entry->finding, race, sides);
    }
    fp_map_free(&numbers);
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

void fp_close_race(struct fp_drafting *drafting, const struct fp_open_finding *open)
{
    open->finding->earlier = earlier_side(open->sides);
    fp_word_race(drafting->store, open->finding);
}
