#include "lib/describe/races.h"

#include "lib/describe/sites.h"
#include "lib/report/fix.h"
#include "lib/report/fold.h"

bool fp_race_wanted(const struct fp_subject *subject, const struct fp_race *race)
{
    const struct fp_filters *filters = subject->filters;
    return (!filters->space || filters->space == race->space) &&
           (!filters->category || strcmp(filters->category, "race") == 0);
}

static int compare_places(struct fp_places *places, uint32_t a, uint32_t b)
{
    if (a == FP_HOST_COPY || b == FP_HOST_COPY)
        return FP_COMPARE(a, b);
    const struct fp_frame *in_a = fp_site_frame(&places->trace->sites.at[a]);
    const struct fp_frame *in_b = fp_site_frame(&places->trace->sites.at[b]);
    if (!in_a != !in_b)
        return in_a ? -1 : 1;
    if (!in_a) {
        int order = strcmp(fp_function_name(places, a), fp_function_name(places, b));
        return order ? order : FP_COMPARE(fp_placed(places, a)->instruction, fp_placed(places, b)->instruction);
    }
    int order = strcmp(fp_base_name(in_a->file), fp_base_name(in_b->file));
    order = order ? order : strcmp(in_a->file, in_b->file);
    return order ? order : FP_COMPARE(in_a->line, in_b->line);
}

static cJSON *fingerprint(struct fp_places *places, const struct fp_access *const sides[2], enum fp_anchor first,
                          enum fp_anchor second)
{
    enum { HOST_ANCHOR = 1 };
    uint64_t anchors[2];
    for (int i = 0; i < 2; i++)
        anchors[i] = sides[i]->site == FP_HOST_COPY ? HOST_ANCHOR
                                                    : fp_placed(places, sides[i]->site)->anchors[i ? second : first];
    return fp_fingerprint(anchors[0], anchors[1]);
}

static uint32_t place_of(struct fp_places *places, const struct fp_access *access)
{
    return access->site == FP_HOST_COPY ? FP_HOST_COPY : fp_placed(places, access->site)->place;
}

static struct fp_finding start_finding(struct fp_places *places, const struct fp_race *race,
                                       const struct fp_access *const sides[2])
{
    struct fp_finding finding = {.example = race,
                                 .fingerprint = fingerprint(places, sides, FP_ANCHOR_HOME, FP_ANCHOR_HOME),
                                 .aliases = cJSON_CreateArray(),
                                 .kernels = cJSON_CreateArray()};
    /* For lines added below both accesses, and between them. */
    fp_json_append(finding.aliases, fingerprint(places, sides, FP_ANCHOR_HOME_TOP, FP_ANCHOR_HOME_TOP));
    fp_json_append(finding.aliases, fingerprint(places, sides, FP_ANCHOR_HOME_TOP, FP_ANCHOR_HOME));
    for (int i = 0; i < 2; i++) {
        const struct fp_access *access = sides[i];
        finding.sides[i] = (struct fp_context){
            .access = *access, .other_place = place_of(places, sides[!i]), .before_turn = UINT64_MAX};
        if (access->site == FP_HOST_COPY) {
            finding.sides[i].description = fp_describe_host_copy(places->trace, access);
            continue;
        }
        cJSON *description = fp_add_accessor(fp_describe_site_fully(places, access->site), places->trace, access);
        fp_json_add_text(description, "kernel", fp_kernel_of(places, access->launch));
        finding.sides[i].description = description;
    }
    return finding;
}

static void add_race(struct fp_places *places, struct fp_finding *finding, const struct fp_race *race,
                     const struct fp_access *const sides[2])
{
    finding->count += race->count;
    finding->kinds |= race->kinds | 1U << race->kind;
    fp_json_append(finding->aliases, fingerprint(places, sides, FP_ANCHOR_FAMILY, FP_ANCHOR_FAMILY));
    fp_json_append(finding->aliases, fingerprint(places, sides, FP_ANCHOR_FUNCTION, FP_ANCHOR_FUNCTION));
    for (int i = 0; i < 2; i++)
        if (sides[i]->site != FP_HOST_COPY)
            fp_json_append(finding->kernels, fp_json_string(fp_kernel_of(places, sides[i]->launch)));
}

fp_findings fp_fold_by_line(struct fp_subject *subject)
{
    struct fp_places *places = &subject->places;
    fp_findings findings = {0};
    FP_RESERVE(findings, 1);
    struct fp_map numbers = {0};
    /* The races are sorted, so the first for two lines is their best example. */
    FP_EACH (race, subject->result->races) {
        if (!fp_race_wanted(subject, race))
            continue;
        bool swap = compare_places(places, race->accesses[0].site, race->accesses[1].site) > 0;
        const struct fp_access *const sides[2] = {&race->accesses[swap], &race->accesses[!swap]};
        add_race(places,
                 FP_ITEM_FOR(findings, &numbers, place_of(places, sides[0]), place_of(places, sides[1]),
                             start_finding(places, race, sides)),
                 race, sides);
    }
    fp_map_free(&numbers);
    return findings;
}

/* A trace keeps the order of turns only. Where those leave it open, the order in which one warp ran both lines
 * decides, and failing that a write is told as coming before a read. */
static unsigned earlier_side(const struct fp_context sides[2])
{
    const struct fp_access *a = &sides[0].access, *b = &sides[1].access;
    if (b->site == FP_HOST_COPY)
        return 0;
    if (a->launch != b->launch)
        return b->launch < a->launch;
    if (a->block == b->block && a->thread / 32 == b->thread / 32)
        return b->position < a->position;
    if (sides[0].before_turn <= sides[1].after_turn || sides[1].before_turn <= sides[0].after_turn)
        return sides[1].before_turn <= sides[0].after_turn;
    if (sides[0].follows_other != sides[1].follows_other)
        return sides[0].follows_other;
    return b->writes && !a->writes;
}

static void add_address(cJSON *object, const struct fp_finding *finding)
{
    const struct fp_race *race = finding->example;
    fp_json_add_address(object, "address", race->address);
    cJSON *allocation =
        fp_json_add(object, "allocation", finding->allocation ? cJSON_CreateObject() : cJSON_CreateNull());
    if (finding->allocation) {
        fp_json_add_address(allocation, "address", finding->allocation->address);
        fp_json_add_count(allocation, "size", finding->allocation->size);
        fp_json_add_text(allocation, "memory", fp_memory_names[finding->allocation->memory]);
        fp_json_add_text(allocation, "name", finding->allocation->name);
        fp_json_add_count(object, "offset", race->address - finding->allocation->address);
    } else if (race->space == FP_SPACE_SHARED) {
        fp_json_add_count(object, "offset", race->address & ((1U << FP_RANK_SHIFT) - 1));
    } else {
        fp_json_add(object, "offset", cJSON_CreateNull());
    }
}

static void add_blame(struct fp_places *places, cJSON *object, const struct fp_race *race)
{
    cJSON *blamed = fp_json_add(object, "blamed", cJSON_CreateArray());
    for (uint32_t i = 0; i < race->blamed_count; i++) {
        const struct fp_blame *blame = &race->blamed[i];
        bool repeated = false;
        for (uint32_t j = 0; j < i; j++)
            repeated |= race->blamed[j].needs >= blame->needs &&
                        fp_placed(places, race->blamed[j].site)->place == fp_placed(places, blame->site)->place;
        if (!repeated)
            fp_json_add_text(fp_json_append(blamed, fp_describe_site(places, blame->site)), "needs",
                             fp_scope_names[blame->needs]);
    }
}

static void add_folded(cJSON *object, const struct fp_finding *finding)
{
    cJSON *kinds = fp_json_add(object, "kinds", cJSON_CreateArray());
    for (unsigned kind = 0; kind < FP_KINDS; kind++)
        if (finding->kinds & 1U << kind)
            fp_json_append(kinds, fp_json_string(fp_kinds[kind].name));
    fp_make_set(kinds, NULL);
    fp_make_set(fp_json_add(object, "kernels", finding->kernels), NULL);
    fp_make_set(fp_json_add(object, "aliases", finding->aliases), fp_json_as_text(finding->fingerprint));
    fp_json_add(object, "also_at", cJSON_CreateArray());
    const struct fp_access *accesses = finding->example->accesses;
    fp_json_add(object, "precedence", cJSON_CreateDoubleArray((double[]){accesses[0].launch, accesses[1].launch}, 2));
}

cJSON *fp_describe_finding(struct fp_subject *subject, const struct fp_finding *finding)
{
    const struct fp_race *race = finding->example;
    cJSON *object = cJSON_CreateObject();
    fp_json_add_text(object, "category", "race");
    fp_json_add_text(object, "kind", fp_kinds[race->kind].name);
    fp_json_add_text(object, "severity", fp_severity_names[race->severity]);
    fp_json_add(object, "fingerprint", finding->fingerprint);
    fp_json_add_text(object, "message", NULL);
    fp_json_add_text(object, "fix", NULL);
    fp_json_add_text(object, "kernel", fp_json_text(finding->sides[0].description, "kernel"));
    fp_json_add_text(object, "space", fp_space_names[race->space]);
    add_address(object, finding);
    fp_json_add_count(object, "count", finding->count);
    cJSON *accesses = fp_json_add(object, "accesses", cJSON_CreateArray());
    fp_json_append(accesses, finding->sides[0].description);
    fp_json_append(accesses, finding->sides[1].description);
    fp_json_add_count(object, "earlier", earlier_side(finding->sides));
    fp_json_add(object, "same_instruction", cJSON_CreateBool(race->same_instruction));
    fp_json_add(object, "volatile_data", cJSON_CreateBool(race->volatile_data));
    add_blame(&subject->places, object, race);
    add_folded(object, finding);
    fp_word_race(object);
    return object;
}
