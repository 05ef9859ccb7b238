#include "lib/analysis/races/seqlocks.h"

#include "lib/support/search.h"

/* How far from the data the sequence number is looked for. */
enum { MOST_STEPS = 1024 };

/* Walks one thread's records, forwards or backwards. */
struct cursor {
    const struct fp_block *block;
    const struct fp_segment *segment;
    ptrdiff_t index;
    int direction;
    unsigned warp, lane, steps_left;
};

static bool enter_next_segment(struct cursor *cursor)
{
    const struct fp_segment *first = cursor->block->segments;
    if (cursor->segment == (cursor->direction < 0 ? first : first + cursor->block->segment_count - 1))
        return false;
    cursor->segment += cursor->direction;
    const struct fp_pattern *pattern = cursor->segment->pattern;
    size_t i;
    FP_LOWER_BOUND(i, pattern->step_count, pattern->steps[i].warp < cursor->warp + (cursor->direction < 0));
    cursor->index = (ptrdiff_t)i - (cursor->direction > 0);
    return true;
}

/* NULL at the end. */
static const struct fp_step *next_step(struct cursor *cursor)
{
    while (cursor->steps_left) {
        const struct fp_pattern *pattern = cursor->segment->pattern;
        cursor->steps_left--;
        cursor->index += cursor->direction;
        if (cursor->index < 0 || cursor->index >= pattern->step_count ||
            pattern->steps[cursor->index].warp != cursor->warp) {
            if (!enter_next_segment(cursor))
                return NULL;
        } else if (pattern->steps[cursor->index].mask >> cursor->lane & 1) {
            return &pattern->steps[cursor->index];
        }
    }
    return NULL;
}

static uint64_t address_at(const struct cursor *cursor, const struct fp_step *step)
{
    struct fp_operand address = fp_step_address(cursor->segment, step);
    return fp_operand_at(&address, step->mask, cursor->lane);
}

/* One side of the data: the nearest strong access of the data's own kind that a fence parts from it. */
struct side {
    const struct fp_step *step;
    uint64_t address;
    enum fp_scope scope; /* NONE if there is none */
};

static bool is_of_kind(const struct fp_step *step, const struct fp_site *site, unsigned kind)
{
    /* The reader leaves the number alone. A thread that swaps it on both sides of its data holds a plain lock. */
    return site->traits & FP_STRONG && (kind == FP_READS ? site->op == FP_OP_LOAD : site->traits & kind) &&
           fp_is_access(step, site);
}

/* `kind` is FP_READS or FP_WRITES. */
static struct side find_side(const struct fp_site *sites, struct cursor start, unsigned kind)
{
    unsigned order = kind == FP_READS ? FP_ACQUIRES : FP_RELEASES;
    /* An acquire read before the data, or a release write after it, is its own fence. */
    bool may_be_own_fence = (kind == FP_READS) == (start.direction < 0);
    struct side side = {0};
    struct cursor cursor = start;
    for (const struct fp_step *step; !side.step && (step = next_step(&cursor));) {
        const struct fp_site *site = &sites[step->site];
        bool wanted = is_of_kind(step, site, kind);
        if (site->traits & order && (site->op == FP_OP_FENCE || (wanted && may_be_own_fence)))
            side.scope = FP_MAX(side.scope, site->scope);
        if (wanted && side.scope != FP_SCOPE_NONE) {
            side.step = step;
            side.address = address_at(&cursor, step);
        }
    }
    if (!side.step)
        return (struct side){0};
    /* If the number is touched on the near side of the fence as well, the fence stands in the wrong place. */
    for (const struct fp_step *step;
         (step = next_step(&start)) && !(step == side.step && start.segment == cursor.segment);)
        if (is_of_kind(step, &sites[step->site], kind) && address_at(&start, step) == side.address)
            return (struct side){0};
    return side;
}

static struct fp_sequence_number number_around(struct fp_seqlocks *seqlocks, const struct fp_schedule *schedule,
                                               const struct fp_shadow_access *access)
{
    struct fp_sequence_number *number =
        &seqlocks->recent[(access->time * 33 + access->lane) % FP_COUNT(seqlocks->recent)];
    if (number->time == access->time && number->lane == access->lane)
        return *number;
    *number = (struct fp_sequence_number){.time = access->time, .lane = access->lane};
    const struct fp_action *action = fp_action_at(schedule, access->time);
    const struct fp_site *sites = schedule->block_set->sites;
    unsigned kind = sites[action->step->site].op == FP_OP_LOAD ? FP_READS : FP_WRITES;
    struct cursor cursor = {schedule->block_set->blocks.at[action->block].block,
                            action->segment,
                            action->step - action->segment->pattern->steps,
                            -1,
                            action->step->warp,
                            access->lane,
                            MOST_STEPS};
    struct side before = find_side(sites, cursor, kind);
    cursor.direction = 1;
    struct side after = before.step ? find_side(sites, cursor, kind) : before;
    if (after.step && before.address == after.address && before.step->space == after.step->space &&
        before.address != address_at(&cursor, action->step) &&
        (kind == FP_READS || before.step->site != after.step->site)) {
        number->address = before.address;
        number->space = before.step->space;
        number->scope = (uint8_t)FP_MIN(before.scope, after.scope);
    }
    return *number;
}

bool fp_under_one_seqlock(struct fp_seqlocks *seqlocks, const struct fp_schedule *schedule,
                          const struct fp_shadow_access *a, const struct fp_shadow_access *b, enum fp_scope scope)
{
    const struct fp_block_set *block_set = schedule->block_set;
    enum fp_op a_op = block_set->sites[fp_action_at(schedule, a->time)->step->site].op,
               b_op = block_set->sites[fp_action_at(schedule, b->time)->step->site].op;
    unsigned needed = FP_HAS_FENCE | (scope >= FP_SCOPE_GPU ? FP_HAS_RELEASE : 0);
    if ((block_set->contents & needed) != needed || (a_op == FP_OP_LOAD) == (b_op == FP_OP_LOAD))
        return false;
    /* Many reads of a polled word meet the same write, whose number is then among the recent. */
    struct fp_sequence_number of_write = number_around(seqlocks, schedule, a_op == FP_OP_LOAD ? b : a);
    if (of_write.scope < scope)
        return false;
    struct fp_sequence_number of_read = number_around(seqlocks, schedule, a_op == FP_OP_LOAD ? a : b);
    return of_read.scope >= scope && of_read.address == of_write.address && of_read.space == of_write.space;
}
