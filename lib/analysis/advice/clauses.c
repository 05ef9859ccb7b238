#include "lib/analysis/advice/clauses.h"

const uint32_t *fp_set_members(const struct fp_clauses *clauses, fp_set set, uint32_t *count)
{
    *count = set ? (uint32_t)(clauses->sets.items.at[set - 1].size / sizeof(uint32_t)) : 0;
    return set ? clauses->sets.items.at[set - 1].bytes : NULL;
}

static fp_set merge(struct fp_clauses *clauses, fp_set set, const uint32_t *b, uint32_t b_count)
{
    uint32_t a_count, count = 0;
    const uint32_t *a = fp_set_members(clauses, set, &a_count);
    uint32_t *both = fp_resize(NULL, (size_t)a_count + b_count, sizeof *both);
    for (uint32_t i = 0, j = 0; i < a_count || j < b_count; count++) {
        both[count] = j == b_count || (i < a_count && a[i] < b[j]) ? a[i] : b[j];
        i += i < a_count && a[i] == both[count];
        j += j < b_count && b[j] == both[count];
    }
    set = fp_intern(&clauses->sets, both, count * sizeof *both) + 1;
    free(both);
    return set;
}

fp_set fp_set_with(struct fp_clauses *clauses, fp_set set, uint32_t member)
{
    return merge(clauses, set, &member, 1);
}

fp_set fp_set_union(struct fp_clauses *clauses, fp_set a, fp_set b)
{
    if (!a || !b || a == b)
        return FP_MAX(a, b);
    uint32_t count;
    const uint32_t *members = fp_set_members(clauses, b, &count);
    return merge(clauses, a, members, count);
}

static struct fp_access access_at(const struct fp_block_set *block_set, struct fp_place place)
{
    return fp_access_at(block_set->blocks.at[place.block].loaded, place);
}

static struct fp_need example_of(const struct fp_occasion *occasion)
{
    const struct fp_block_set *block_set = occasion->prepass->block_set;
    const struct fp_step *step = fp_place_step(occasion->place);
    struct fp_operand address = fp_step_address(occasion->place.segment, step);
    struct fp_need need = {.pair = {access_at(block_set, occasion->place)},
                           .pair_count = 1,
                           .space = step->space,
                           .address = fp_operand_at(&address, step->mask, occasion->place.lane)};
    const struct fp_sync_var *sync_var = occasion->sync_var;
    if (sync_var && sync_var->spread != FP_SCOPE_NONE) {
        struct fp_access first = access_at(block_set, sync_var->first);
        bool is_far = fp_scope_between(block_set, sync_var->first.block, occasion->place.block) == sync_var->spread &&
                      (first.block != need.pair[0].block || first.thread != need.pair[0].thread);
        need.pair[need.pair_count++] = is_far ? first : access_at(block_set, sync_var->farthest);
    }
    return need;
}

static uint32_t tag_of(struct fp_strength strength, enum fp_firmness firmness)
{
    return (strength.scope * FP_ORDERS + strength.order) << 2 | firmness;
}

void fp_clauses_add(struct fp_clauses *clauses, fp_set sites, struct fp_strength strength, enum fp_firmness firmness,
                    enum fp_reason reason, const struct fp_occasion *occasion)
{
    /* Each site that an unfirm clause is for is tried out by itself. */
    uint64_t site = firmness >= FP_IF_USED ? fp_place_step(occasion->place)->site * (uint64_t)FP_REASONS + reason : 0;
    uint32_t *known = sites ? fp_map_slot(&clauses->known, site << 32 | sites, tag_of(strength, firmness)) : NULL;
    if (!known || *known)
        return;
    *known = 1;
    struct fp_clause clause = {sites, strength, firmness, example_of(occasion)};
    clause.example.scope = strength.scope;
    clause.example.order = strength.order;
    clause.example.reason = reason;
    FP_PUSH(clauses->all) = clause;
}

bool fp_clause_is_firm(const struct fp_clauses *clauses, const struct fp_clause *clause)
{
    return clause->firmness == FP_FIRM || (clause->firmness == FP_IF_FORCED && clauses->forced_order);
}

bool fp_clause_is_moot(const struct fp_clauses *clauses, const struct fp_clause *clause)
{
    return !clauses->forced_order && (clause->firmness == FP_IF_FORCED || clause->firmness == FP_IF_FORCED_AND_USED);
}

static bool is_subset(const struct fp_clauses *clauses, fp_set part, fp_set whole)
{
    uint32_t part_count, whole_count, found = 0;
    const uint32_t *in_part = fp_set_members(clauses, part, &part_count),
                   *in_whole = fp_set_members(clauses, whole, &whole_count);
    for (uint32_t i = 0; i < whole_count && found < part_count; i++)
        found += in_whole[i] == in_part[found];
    return found == part_count;
}

bool fp_clause_implied(const struct fp_clauses *clauses, fp_set sites, struct fp_strength strength)
{
    enum { MOST_TO_SEARCH = 4096 };
    for (enum fp_scope wider = strength.scope; wider < FP_SCOPES; wider++)
        for (enum fp_order stronger = strength.order; stronger < FP_ORDERS; stronger++)
            if (fp_map_get(&clauses->known, sites, tag_of((struct fp_strength){wider, stronger}, FP_FIRM)))
                return true;
    if (clauses->all.count > MOST_TO_SEARCH)
        return false;
    FP_EACH (clause, clauses->all)
        if (clause->strength.scope >= strength.scope && clause->strength.order >= strength.order &&
            fp_clause_is_firm(clauses, clause) && is_subset(clauses, clause->sites, sites))
            return true;
    return false;
}

void fp_clauses_free(struct fp_clauses *clauses)
{
    fp_interner_free(&clauses->sets);
    fp_map_free(&clauses->known);
    free(clauses->all.at);
    *clauses = (struct fp_clauses){0};
}
