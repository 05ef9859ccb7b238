#include "tests/model/author.h"

static uint32_t one_lane(struct author *author, uint32_t mask)
{
    for (unsigned skip = BELOW(fp_lane_count(mask)); skip; skip--)
        mask &= mask - 1;
    return mask & -mask;
}

struct team thread_in(struct author *author, struct team team)
{
    team.warp = BELOW(author->warps);
    team.mask = one_lane(author, author->live[team.warp]);
    return team;
}

struct team any_thread(struct author *author)
{
    unsigned kernel = BELOW(author->kernels);
    return thread_in(author, (struct team){.kernel = kernel, .block = BELOW(author->blocks)});
}

struct team cluster_mate(struct author *author, struct team team)
{
    team.block = team.block / author->cluster * author->cluster + BELOW(author->cluster);
    return thread_in(author, team);
}

static struct team whole_warp(struct team team)
{
    team.mask = UINT32_MAX;
    return team;
}

struct team with_friends(struct author *author, struct team team)
{
    if (CHANCE(30))
        team.mask |= CHANCE(60) ? UINT32_MAX : BELOW(UINT32_MAX);
    return team;
}

struct place any_place(struct author *author, unsigned kind, struct team near, bool shared)
{
    unsigned number = CHANCE(author->crowding) ? BELOW(2) : author->places++ % 8;
    struct place place = {shared ? FP_SPACE_SHARED : FP_SPACE_GLOBAL, near.block, kind + number * 8, 0, 0};
    if (kind == DATA_AT)
        place.offset = DATA_AT + number * (author->crowding > 50 ? 16 : 640);
    return place;
}

struct move *add(struct author *author, struct team team, enum fp_op op)
{
    FP_PUSH(author->plan->moves) = (struct move){.team = team, .site = {.id = ++author->lines, .op = op}};
    return &author->plan->moves.at[author->plan->moves.count - 1];
}

struct move *repeat(struct author *author, struct move move, struct team team)
{
    move.team = team;
    FP_PUSH(author->plan->moves) = move;
    return &author->plan->moves.at[author->plan->moves.count - 1];
}

static enum fp_scope any_scope(struct author *author)
{
    return FLAWED ? ANY(FP_SCOPE_CTA, FP_SCOPE_CTA, FP_SCOPE_CLUSTER) : ANY(FP_SCOPE_GPU, FP_SCOPE_GPU, FP_SCOPE_SYS);
}

void fence(struct author *author, struct team team)
{
    if (FLAWED)
        return;
    struct move *move = add(author, with_friends(author, team), FP_OP_FENCE);
    move->site.order =
        FLAWED ? ANY(FP_ORDER_ACQUIRE, FP_ORDER_RELEASE) : ANY(FP_ORDER_SC, FP_ORDER_SC, FP_ORDER_ACQ_REL);
    move->site.scope = any_scope(author);
}

/* As libcu++ does it: a fence.sc on the access's own line. It replaces the last move. */
static struct move *make_seq_cst(struct author *author, struct move access)
{
    author->plan->moves.at[author->plan->moves.count - 1] = (struct move){
        .team = access.team,
        .site = {.id = access.site.id, .op = FP_OP_FENCE, .order = FP_ORDER_SC, .scope = access.site.scope}};
    access.site.order =
        access.site.op == FP_OP_LOAD || access.site.op == FP_OP_ATOMIC ? FP_ORDER_ACQUIRE : FP_ORDER_RELAXED;
    return repeat(author, access, access.team);
}

struct move *strong(struct author *author, struct team team, struct place place, enum fp_op op)
{
    struct move *move = add(author, team, op);
    move->place = place;
    move->site.size = 4;
    move->site.scope = any_scope(author);
    move->site.order = FP_ORDER_RELAXED;
    if (CHANCE(30))
        move->site.order = op == FP_OP_LOAD     ? FP_ORDER_ACQUIRE
                           : op == FP_OP_ATOMIC ? ANY(FP_ORDER_ACQUIRE, FP_ORDER_RELEASE, FP_ORDER_ACQ_REL)
                                                : FP_ORDER_RELEASE;
    if (op == FP_OP_ATOMIC || op == FP_OP_REDUCE)
        move->site.rmw = ANY(FP_RMW_ADD, FP_RMW_EXCH, FP_RMW_EXCH, FP_RMW_CAS, FP_RMW_OR);
    else if (CHANCE(35))
        move->site = (struct fp_site){move->site.id, op, FP_ORDER_VOLATILE, FP_SCOPE_SYS, .size = 4};
    move->value = BELOW(4);
    move->value2 = ANY(0, 0, 1, 2);
    move->values_differ = CHANCE(20);
    move->delay = CHANCE(author->delays) ? ANY(TAKES_EFFECT_LATE, RETURNS_LATE) : AT_ONCE;
    return move->site.order != FP_ORDER_VOLATILE && CHANCE(15) ? make_seq_cst(author, *move) : move;
}

static void spread(struct author *author, struct move *move, unsigned size)
{
    move->site.size = size;
    if (move->place.offset < DATA_AT)
        return;
    if (CHANCE(30))
        move->place.offset += BELOW(16 / size) * size;
    if (fp_lane_count(move->team.mask) > 1 && (!FLAWED || CHANCE(50))) {
        move->place.stride = (int)size * (size < 16 ? ANY(1, 1, 1, 2, -1) : 1);
        move->place.scatter = FLAWED ? BELOW(4) : 0;
    }
}

struct move *touch(struct author *author, struct team team, struct place place, unsigned writes)
{
    enum fp_op op = CHANCE(writes) ? FP_OP_STORE : FP_OP_LOAD;
    team = with_friends(author, team);
    if (CHANCE(20)) {
        struct move *move = strong(author, team, place, CHANCE(30) ? ANY(FP_OP_ATOMIC, FP_OP_REDUCE) : (int)op);
        spread(author, move, ANY(4, 4, 4, 4, 8));
        return move;
    }
    struct move *move = add(author, team, op);
    move->place = place;
    move->site.order = op == FP_OP_LOAD && place.space == FP_SPACE_GLOBAL && FLAWED ? FP_ORDER_READONLY : FP_ORDER_WEAK;
    move->agree = ANY(FP_AGREE_UNKNOWN, FP_AGREE_YES, FP_AGREE_NO);
    spread(author, move, place.offset < DATA_AT ? 4 : ANY(4, 4, 4, 4, 1, 2, 8, 16));
    if (op == FP_OP_LOAD && move->site.size == 16 && CHANCE(50))
        move->site.used_bytes = ANY(0x0fff, 0xf0f0, 0xff0f, 0x00f2);
    return move;
}

void block_barrier(struct author *author, struct team team)
{
    struct move *move = add(author, CHANCE(80) ? whole_warp(team) : team, FP_OP_BARRIER);
    if (CHANCE(30))
        repeat(author, *move, with_friends(author, thread_in(author, team)));
}

void meet(struct author *author, struct team from, struct team to)
{
    if (FLAWED || from.kernel != to.kernel || from.block / author->cluster != to.block / author->cluster)
        return;
    if (from.block != to.block || CHANCE(5)) {
        enum fp_order order = FLAWED ? FP_ORDER_RELAXED : FP_ORDER_RELEASE;
        if (order == FP_ORDER_RELAXED)
            fence(author, from);
        add(author, whole_warp(from), FP_OP_CLUSTER_ARRIVE)->site.order = order;
        add(author, whole_warp(to), FP_OP_CLUSTER_WAIT)->site.order = order;
    } else if (from.warp == to.warp && CHANCE(60)) {
        from.mask = CHANCE(50) ? UINT32_MAX : from.mask | to.mask;
        struct move *move = add(author, from, FLAWED || CHANCE(10) ? FP_OP_WARP_COLLECTIVE : FP_OP_WARP_SYNC);
        move->split = CHANCE(30) ? BELOW(UINT32_MAX) : 0;
    } else if (from.warp != to.warp && CHANCE(35)) {
        struct move *move = add(author, from, ANY(FP_OP_BARRIER, FP_OP_BARRIER_ARRIVE));
        move->value = from.warp + to.warp;
        move->value2 = 64;
        move->partner = to.warp;
        /* The partner must be there before it goes on, which a barrier that no warp joins brings about. */
        struct move *flush = add(author, to, FP_OP_BARRIER);
        flush->value2 = 64;
        flush->partner = to.warp;
    } else {
        block_barrier(author, from);
        if (CHANCE(90))
            repeat(author, author->plan->moves.at[author->plan->moves.count - 1], whole_warp(to));
    }
}
