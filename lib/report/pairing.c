/* Pairs are made in rounds, from the strongest evidence to the weakest, so that a weak match never takes a finding
 * from its true partner. Each round looks partners up by a key, and then tests each candidate. */
#include "lib/report/pairing.h"

#include "lib/report/likeness.h"

struct round {
    /* 0 if the finding takes no part. */
    uint64_t (*key)(const struct fp_finding *finding, enum fp_path_detail detail);
    bool (*accepts)(const struct fp_finding *old, const struct fp_finding *new);
};

static uint64_t name_key(const struct fp_finding *finding, const char *name, enum fp_path_detail detail)
{
    return name ? fp_hash_location(finding, detail, FP_WITHOUT_LINES) ^ fp_hash(name, strlen(name)) : 0;
}

static uint64_t by_fingerprint(const struct fp_finding *finding, enum fp_path_detail detail)
{
    return finding->identity.by_position ? name_key(finding, finding->identity.fingerprint, detail) : 0;
}

static uint64_t by_position(const struct fp_finding *finding, enum fp_path_detail detail)
{
    return name_key(finding, finding->identity.by_position, detail);
}

static uint64_t by_lines(const struct fp_finding *finding, enum fp_path_detail detail)
{
    return fp_hash_location(finding, detail, FP_WITH_LINES);
}

static uint64_t by_v1(const struct fp_finding *finding, enum fp_path_detail detail)
{
    return name_key(finding, fp_v1_fingerprint(&finding->identity), detail);
}

static bool always(const struct fp_finding *old, const struct fp_finding *new)
{
    (void)old;
    (void)new;
    return true;
}

/* One of the two was recorded without its source. */
static bool text_is_unknown(const struct fp_finding *old, const struct fp_finding *new)
{
    return fp_compare_source_text(old, new) == FP_TEXT_UNKNOWN;
}

/* Lines like its own were added or removed, and it kept its line numbers. */
static bool stayed_in_place(const struct fp_finding *old, const struct fp_finding *new)
{
    enum fp_text_match text = fp_compare_source_text(old, new);
    return text != FP_TEXT_DIFFERS && fp_share_kernel(old, new) &&
           (text == FP_TEXT_SAME || fp_share_name(&old->identity, &new->identity));
}

/* A fingerprint of 0.1 counts lines from the bottom. It is trusted if counting from the top agrees. */
static bool only_shifted(const struct fp_finding *old, const struct fp_finding *new)
{
    return (!old->identity.by_position || !new->identity.by_position) &&
           fp_same_v1_rank(&old->identity, &new->identity) && fp_compare_source_text(old, new) != FP_TEXT_DIFFERS &&
           fp_share_kernel(old, new) && fp_callers_keep_distance(old, new);
}

static const struct round rounds[] = {
    {by_fingerprint, always}, {by_position, text_is_unknown}, {by_lines, stayed_in_place}, {by_v1, only_shifted}};

/* Findings by key. */
struct index {
    struct fp_map first; /* from 1 */
    uint32_t *next;
};

static struct index index_by(const fp_paired_list *list,
                             uint64_t (*key_of)(const struct fp_finding *, enum fp_path_detail),
                             enum fp_path_detail detail, bool unpaired_only)
{
    struct index index = {.next = fp_alloc(list->count, sizeof(uint32_t))};
    for (size_t i = list->count; i--;) {
        uint64_t key = unpaired_only && list->at[i].partner ? 0 : key_of(list->at[i].finding, detail);
        if (!key)
            continue;
        uint32_t *first = fp_map_slot(&index.first, key, 0);
        index.next[i] = *first;
        *first = (uint32_t)i + 1;
    }
    return index;
}

static void index_free(struct index *index)
{
    fp_map_free(&index->first);
    free(index->next);
}

static void join(struct fp_paired *old, struct fp_paired *new)
{
    old->partner = new->finding;
    new->partner = old->finding;
}

static void play_round(struct fp_pairing *pairing, const struct fp_report *new_report, const struct round *round,
                       enum fp_path_detail detail)
{
    struct index index = index_by(&pairing->old, round->key, detail, true);
    FP_EACH (new, pairing->new) {
        uint64_t key = new->partner || !index.first.count ? 0 : round->key(new->finding, detail);
        for (uint32_t at = key ? fp_map_get(&index.first, key, 0) : 0; at && !new->partner; at = index.next[at - 1]) {
            struct fp_paired *old = &pairing->old.at[at - 1];
            if (!old->partner && round->accepts(old->finding, new->finding) &&
                (detail == FP_WHOLE_PATH || fp_may_have_moved(old->finding, new->finding, new_report, detail)))
                join(old, new);
        }
    }
    index_free(&index);
}

/* Loops over the new findings that an index lists under a key. */
#define EACH_LISTED(item, pairing, index, key)                                                \
    for (struct fp_paired *item = listed(pairing, fp_map_get(&(index)->first, key, 0)); item; \
         item = listed(pairing, (index)->next[item - (pairing)->new.at]))

static struct fp_paired *listed(const struct fp_pairing *pairing, uint32_t number)
{
    return number ? &pairing->new.at[number - 1] : NULL;
}

static uint64_t by_innermost_lines(const struct fp_finding *finding, enum fp_path_detail detail)
{
    (void)detail;
    return finding->category == FP_CATEGORY_RACE && fp_finding_instruction(finding)->file
               ? fp_hash_innermost_lines(finding)
               : 0;
}

static bool is_part_of(const struct fp_finding *old, const struct fp_finding *part)
{
    return fp_share_name(&old->identity, &part->identity) && fp_share_kernel(old, part);
}

/* Release 0.1 made one finding of all races between two lines, whoever called them, and kept the callers of just one.
 * Another part is known if the parts add up to the old count, or if it is the only one in a kernel that the old finding
 * lists beside that of its example. */
static void pair_parts(struct fp_pairing *pairing, struct fp_paired *old, const struct index *index)
{
    uint64_t key = by_innermost_lines(old->finding, FP_NO_PATH), total = 0;
    EACH_LISTED (part, pairing, index, key)
        total += is_part_of(old->finding, part->finding) ? part->finding->count : 0;
    bool adds_up = old->partner && total == old->finding->count;
    EACH_LISTED (part, pairing, index, key) {
        if (part->partner)
            continue;
        part->resembles = old->finding;
        bool known = is_part_of(old->finding, part->finding);
        bool alone = known && !fp_runs_example_of(part->finding, old->finding);
        EACH_LISTED (other, pairing, index, alone && !adds_up ? key : 0)
            alone &= other == part || !fp_share_kernel(other->finding, part->finding);
        if (known && (adds_up || alone))
            join(old, part);
    }
}

static uint64_t by_v1_name_alone(const struct fp_finding *finding, enum fp_path_detail detail)
{
    (void)detail;
    const char *name = finding->category == FP_CATEGORY_FAULT ? NULL : fp_v1_fingerprint(&finding->identity);
    return name ? fp_hash(name, strlen(name)) : 0;
}

static uint64_t by_name_alone(const struct fp_finding *finding, enum fp_path_detail detail)
{
    (void)detail;
    return fp_hash(finding->identity.fingerprint, strlen(finding->identity.fingerprint));
}

/* A baseline may have been cut down to fingerprints. Each then hides what it fits, if that is just one finding. */
static void pair_by_name(struct fp_pairing *pairing, struct fp_paired *old, const struct index *index)
{
    uint64_t key = by_name_alone(old->finding, FP_NO_PATH);
    size_t fits = 0;
    EACH_LISTED (new, pairing, index, key) {
        new->resembles = old->finding;
        fits++;
    }
    struct fp_paired *only = listed(pairing, fp_map_get(&index->first, key, 0));
    if (fits == 1 && !old->partner && !only->partner && !fp_has_location(old->finding))
        join(old, only);
}

/* For the old findings that tell less than today's do. */
static void pair_the_rest(struct fp_pairing *pairing)
{
    struct index by_name = {0}, by_v1_name = {0}, by_line = {0};
    FP_EACH (old, pairing->old) {
        if (old->finding->identity.by_position && fp_has_location(old->finding))
            continue;
        if (!by_name.next) {
            by_name = index_by(&pairing->new, by_name_alone, FP_NO_PATH, false);
            by_v1_name = index_by(&pairing->new, by_v1_name_alone, FP_NO_PATH, false);
            by_line = index_by(&pairing->new, by_innermost_lines, FP_NO_PATH, false);
        }
        pair_parts(pairing, old, &by_line);
        pair_by_name(pairing, old, &by_v1_name);
        pair_by_name(pairing, old, &by_name);
    }
    index_free(&by_name);
    index_free(&by_v1_name);
    index_free(&by_line);
}

static void enlist(fp_paired_list *list, const fp_finding_list *findings)
{
    FP_EACH (finding, *findings)
        FP_PUSH(*list) = (struct fp_paired){.finding = *finding};
}

struct fp_pairing fp_pair_findings(const struct fp_report *old, const struct fp_report *new)
{
    struct fp_pairing pairing = {0};
    enlist(&pairing.old, &old->findings);
    enlist(&pairing.new, &new->findings);
    enlist(&pairing.new, &new->suppressed);
    /* Only a fingerprint, which is the first round's key, can follow a file that was renamed. */
    for (enum fp_path_detail detail = FP_WHOLE_PATH; detail <= FP_NO_PATH; detail++)
        for (size_t i = 0; i < (detail == FP_NO_PATH ? 1 : FP_COUNT(rounds)); i++)
            play_round(&pairing, new, &rounds[i], detail);
    pair_the_rest(&pairing);
    return pairing;
}

void fp_pairing_free(struct fp_pairing *pairing)
{
    free(pairing->old.at);
    free(pairing->new.at);
}
