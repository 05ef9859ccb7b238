/* A signature lists the cluster's patterns. The order of its turns differs from run to run, but on a barrier all
 * that matters of it is the phase in which each turn fell. Of strong accesses it is their order at each address, and
 * which of the values there are equal. */
#include "lib/analysis/schedule/signature.h"

#include "lib/analysis/base/pages.h"
#include "lib/support/sort.h"
#include "tracefmt/mbarrier.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* What is noted of each turn. */
enum { PRESENT, PHASE, VALUE, VALUE2, RESULT, NOTES };

struct turn {
    const struct fp_segment *segment;
    const struct fp_step *step;
    size_t notes; /* where they are in the signature */
};

/* The strong accesses to one address. Few have more values than fit here; the others go into a map. */
struct location {
    uint64_t values[2];
    uint32_t numbers[2], accesses;
};

struct phases {
    const struct fp_site *sites;
    FP_VEC(struct turn) turns;
    FP_VEC(struct fp_keyed) order;
    FP_VEC(struct fp_mbarrier_count) counts; /* a named barrier counts `arrivals_left` up from 0 */
    struct fp_map numbers;
    bool with_strong, zero_matters;
    struct fp_pages locations;
    struct fp_shadow_page recent; /* of those */
    struct fp_map value_numbers;  /* by value and address */
};

/* The tag is 0 for an mbarrier, and a block plus 1 for a named barrier. */
static struct fp_mbarrier_count *count_of(struct phases *phases, uint64_t name, uint32_t tag)
{
    return FP_ITEM_FOR(phases->counts, &phases->numbers, name, tag, {0});
}

/* Each of these two returns whether all the turn's lanes fell into one phase. */
static bool count_named(struct phases *phases, const struct turn *turn, const struct fp_values *values, uint32_t *phase)
{
    struct fp_mbarrier_count *count = count_of(phases, values->value.base, turn->segment->block + 1);
    *phase = (uint32_t)count->phase;
    count->arrivals_left += fp_lane_count(turn->step->mask);
    if ((uint64_t)count->arrivals_left == values->value2.base)
        *count = (struct fp_mbarrier_count){.phase = count->phase + 1};
    return (uint64_t)count->arrivals_left < values->value2.base;
}

static bool count_mbarrier(struct phases *phases, const struct turn *turn, const struct fp_values *values,
                           uint32_t *phase)
{
    const struct fp_step *step = turn->step;
    const struct fp_site *site = &phases->sites[step->site];
    struct fp_operand addresses = fp_mbarrier_addresses(turn->segment, step, site, values);
    bool waits = site->op == FP_OP_MBARRIER_WAIT, one_address = !addresses.list && !addresses.stride;
    struct fp_mbarrier_count *count = NULL;
    FP_EACH_LANE (lane, waits && one_address ? step->mask & -step->mask : step->mask) {
        bool is_first = !count;
        if (is_first || !one_address)
            count = count_of(phases, fp_operand_at(&addresses, step->mask, lane), 0);
        /* A wait for a phase that has all its arrivals and has not ended would end it. */
        if ((!is_first && *phase != (uint32_t)count->phase) || (waits && count->arrivals_left <= 0))
            return false;
        *phase = (uint32_t)count->phase;
        if (is_first && one_address && fp_mbarrier_count_all(count, site, &values->value, step->mask))
            break;
        if (!waits)
            fp_mbarrier_count(count, site, &values->value, step->mask, lane);
    }
    return true;
}

static bool note_value(const struct fp_operand *value, uint32_t *note)
{
    *note = (uint32_t)value->base;
    return !value->list && value->base <= UINT32_MAX;
}

static struct location *location_at(struct phases *phases, uint32_t address)
{
    /* A page has neighbouring words. An address within a word has pages of its own. */
    enum { PAGE_WORDS = 32 };
    uint64_t number = address & ~(4 * PAGE_WORDS - 4U);
    if (!phases->recent.bytes || phases->recent.number != number)
        phases->recent = (struct fp_shadow_page){
            number, fp_page_make(&phases->locations, number, 0, PAGE_WORDS * sizeof(struct location))};
    return (struct location *)phases->recent.bytes + address / 4 % PAGE_WORDS;
}

/* The time at which a value first came to an address names it. A lock that is swapped is free at 0. */
static uint32_t value_number(struct phases *phases, struct location *location, uint32_t address, uint64_t value,
                             uint32_t time)
{
    if (!value && phases->zero_matters)
        return 0;
    for (size_t i = 0; i < FP_COUNT(location->values); i++) {
        if (!location->numbers[i]) {
            location->values[i] = value;
            location->numbers[i] = time;
        }
        if (location->values[i] == value)
            return location->numbers[i];
    }
    uint32_t *number = fp_map_slot(&phases->value_numbers, value, address);
    return *number ? *number : (*number = time);
}

static void note_strong(struct phases *phases, const struct turn *turn, const struct fp_values *values,
                        uint32_t notes[NOTES])
{
    const struct fp_step *step = turn->step;
    const struct fp_operand addresses = fp_step_address(turn->segment, step),
                            all[] = {values->value, values->value2, values->result};
    uint32_t facts[32 * (1 + FP_COUNT(all))], count = 0;
    FP_EACH_LANE (lane, step->mask) {
        uint32_t address = (uint32_t)fp_operand_at(&addresses, step->mask, lane);
        struct location *location = location_at(phases, address);
        uint32_t time = facts[count++] = location->accesses += FP_COUNT(all);
        for (unsigned i = 0; i < FP_COUNT(all); i++)
            if (all[i].present)
                facts[count++] =
                    value_number(phases, location, address, fp_operand_at(&all[i], step->mask, lane), time + i);
    }
    XXH128_hash_t hash = XXH3_128bits(facts, count * sizeof *facts);
    _Static_assert(sizeof hash == (NOTES - PHASE) * sizeof *notes, "the hash takes the place of these notes");
    memcpy(&notes[PHASE], &hash, sizeof hash);
}

static bool note_turn(struct phases *phases, const struct turn *turn, uint32_t notes[NOTES])
{
    const struct fp_site *site = &phases->sites[turn->step->site];
    struct fp_values values;
    fp_step_values(turn->segment, turn->step, &values);
    notes[PRESENT] = values.value.present | values.value2.present << 1 | values.result.present << 2;
    notes[PHASE] = 0;
    if (site->traits & FP_STRONG) {
        note_strong(phases, turn, &values, notes);
        return true;
    }
    return note_value(&values.value, &notes[VALUE]) && note_value(&values.value2, &notes[VALUE2]) &&
           note_value(&values.result, &notes[RESULT]) &&
           (site->op == FP_OP_WGMMA_READ ||
            (site->traits & FP_ADDRESSED ? count_mbarrier : count_named)(phases, turn, &values, &notes[PHASE]));
}

static void list_turns(struct phases *phases, const struct fp_segment *segment, fp_signature *signature)
{
    for (uint32_t i = 0; i < segment->pattern->turn_count; i++) {
        const struct fp_step *step = &segment->pattern->steps[segment->pattern->turn_steps[i]];
        const struct fp_site *site = &phases->sites[step->site];
        /* Each thread's own order tells which phase of the cluster barrier, or which wgmma group, it means. */
        if ((site->traits & FP_STRONG && !(step->space == FP_SPACE_SHARED && phases->with_strong)) ||
            site->op == FP_OP_CLUSTER_ARRIVE || site->op == FP_OP_CLUSTER_WAIT || site->op == FP_OP_WGMMA_WAIT)
            continue;
        FP_PUSH(phases->order) = (struct fp_keyed){segment->turns[i].sequence, phases->turns.count};
        FP_PUSH(phases->turns) = (struct turn){segment, step, signature->count};
        FP_RESERVE(*signature, signature->count + NOTES);
        signature->count += NOTES;
    }
}

static bool note_phases(struct phases *phases, fp_signature *signature)
{
    bool noted = true;
    fp_sort_keyed(phases->order.at, phases->order.count);
    for (size_t i = 0; noted && i < phases->order.count; i++) {
        const struct turn *turn = &phases->turns.at[phases->order.at[i].value];
        noted = note_turn(phases, turn, &signature->at[turn->notes]);
    }
    /* A named barrier that is short of arrivals ended because threads exited, at a time that is not noted. */
    for (size_t i = 0; i < phases->numbers.capacity; i++) {
        const struct fp_map_entry *entry = &phases->numbers.entries[i];
        noted &= !entry->value || !entry->tag || !phases->counts.at[entry->value - 1].arrivals_left;
    }
    return noted;
}

bool fp_cluster_signature(const struct fp_loaded_launch *loaded, size_t cluster, bool with_strong,
                          fp_signature *signature)
{
    bool lists_turns = fp_signature_has_turns(loaded, with_strong);
    struct phases phases = {
        .sites = loaded->sites, .with_strong = with_strong, .zero_matters = loaded->contents & FP_HAS_SWAP};
    signature->count = 0;
    for (uint32_t i = loaded->cluster_starts[cluster]; i < loaded->cluster_starts[cluster + 1]; i++) {
        const struct fp_block *block = &loaded->run.blocks[loaded->by_cluster[i]];
        uint32_t rank;
        fp_cluster_of(loaded->run.launch, block->index, &rank);
        FP_PUSH(*signature) = rank;
        FP_PUSH(*signature) = (uint32_t)block->segment_count;
        for (const struct fp_segment *segment = block->segments; segment < block->segments + block->segment_count;
             segment++) {
            FP_PUSH(*signature) = segment->pattern->index << 1 | segment->ends_phase;
            if (lists_turns)
                list_turns(&phases, segment, signature);
        }
    }
    bool has_signature = !lists_turns || note_phases(&phases, signature);
    fp_pages_free(&phases.locations);
    fp_map_free(&phases.value_numbers);
    fp_map_free(&phases.numbers);
    free(phases.turns.at);
    free(phases.order.at);
    free(phases.counts.at);
    return has_signature;
}
