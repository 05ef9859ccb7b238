#include "tests/model/idioms.h"

void stray_accesses(struct author *author)
{
    struct team team = any_thread(author);
    struct place place = any_place(author, CHANCE(70) ? DATA_AT : FLAGS_AT, team, CHANCE(30));
    struct move first = *touch(author, team, place, 50);
    for (unsigned more = BELOW(3); more; more--) {
        team = CHANCE(50) ? thread_in(author, team) : any_thread(author);
        if (CHANCE(30))
            repeat(author, first, team);
        else
            touch(author, team, place, 40);
    }
}

void barrier_exchange(struct author *author)
{
    struct team from = any_thread(author);
    struct place place = any_place(author, DATA_AT, from, CHANCE(50));
    touch(author, from, place, 70);
    for (unsigned hops = 1 + BELOW(3); hops; hops--) {
        struct team to = CHANCE(25) ? cluster_mate(author, from) : thread_in(author, from);
        meet(author, from, to);
        if (hops == 1 || CHANCE(50))
            touch(author, to, place, 50);
        from = to;
    }
}

/* Returns the thread that goes on: `team` after a fence, or one that it met, with a fence on either side or both. */
static struct team fence_and_delegate(struct author *author, struct team team)
{
    if (CHANCE(70)) {
        fence(author, team);
        return team;
    }
    struct team other = CHANCE(15) ? cluster_mate(author, team) : thread_in(author, team);
    unsigned sides = 1 + BELOW(3);
    if (sides & 1)
        fence(author, team);
    meet(author, team, other);
    if (sides & 2)
        fence(author, other);
    return other;
}

void message_passing(struct author *author)
{
    struct team from = any_thread(author);
    bool shared = CHANCE(20);
    struct place data = any_place(author, DATA_AT, from, shared && CHANCE(50));
    touch(author, from, data, 80);
    for (unsigned hops = ANY(1, 1, 2); hops; hops--) {
        struct place flag = any_place(author, FLAGS_AT, from, shared);
        from = fence_and_delegate(author, from);
        enum fp_op op = ANY(FP_OP_STORE, FP_OP_STORE, FP_OP_ATOMIC, FP_OP_REDUCE);
        strong(author, CHANCE(20) ? with_friends(author, from) : from, flag, op)->value = 1 + BELOW(3);
        if (CHANCE(10))
            strong(author, from, flag, FP_OP_STORE)->value = 4;
        if (CHANCE(25))
            strong(author, any_thread(author), flag, ANY(FP_OP_ATOMIC, FP_OP_REDUCE, FP_OP_STORE, FP_OP_LOAD));

        struct team to = shared ? cluster_mate(author, from) : any_thread(author);
        struct move *poll = strong(author, with_friends(author, to), flag, ANY(FP_OP_LOAD, FP_OP_LOAD, FP_OP_ATOMIC));
        poll->site.polls = CHANCE(30);
        if (CHANCE(30))
            repeat(author, *poll, poll->team);
        if (CHANCE(15))
            touch(author, to, flag, 70);
        if (CHANCE(10)) {
            strong(author, any_thread(author), flag, FP_OP_STORE)->value = 5;
            strong(author, to, flag, FP_OP_LOAD);
        }
        from = fence_and_delegate(author, to);
        touch(author, from, data, 40);
    }
}

static void critical_section(struct author *author, struct team holder, struct place lock, struct place data)
{
    struct move *take = strong(author, holder, lock, FP_OP_ATOMIC);
    take->site.rmw = ANY(FP_RMW_CAS, FP_RMW_CAS, FP_RMW_EXCH);
    take->value = 1;
    take->value2 = take->values_differ = 0;
    if (CHANCE(25))
        repeat(author, *take, any_thread(author));
    fence(author, holder);
    struct team worker = CHANCE(20) ? thread_in(author, holder) : holder;
    bool helped = worker.warp != holder.warp || worker.mask != holder.mask;
    if (helped)
        meet(author, holder, worker);
    for (unsigned accesses = BELOW(3); accesses; accesses--)
        touch(author, worker, CHANCE(70) ? data : any_place(author, DATA_AT, holder, false), 60);
    if (helped)
        meet(author, worker, holder);
    fence(author, holder);
    struct move *give = strong(author, holder, lock, ANY(FP_OP_STORE, FP_OP_ATOMIC, FP_OP_REDUCE));
    give->site.rmw = give->site.rmw ? ANY(FP_RMW_EXCH, FP_RMW_EXCH, FP_RMW_CAS) : FP_RMW_NONE;
    give->value = give->values_differ = 0;
    give->value2 = 1;
    give->delay = AT_ONCE;
}

void locking(struct author *author)
{
    struct team holder = any_thread(author);
    bool local = CHANCE(30);
    struct place lock = any_place(author, LOCKS_AT, holder, local && CHANCE(50));
    struct place data = any_place(author, DATA_AT, holder, false);
    for (unsigned turns = 2 + BELOW(2); turns; turns--) {
        if (FLAWED)
            touch(author, holder, data, 60);
        critical_section(author, holder, FLAWED ? any_place(author, LOCKS_AT, holder, false) : lock, data);
        if (FLAWED)
            touch(author, holder, data, 60);
        holder = local ? thread_in(author, holder) : any_thread(author);
    }
}

static void proxy_fence(struct author *author, struct team team)
{
    static const unsigned spaces[] = {0, FP_MOD_GLOBAL, FP_MOD_SHARED};
    if (!FLAWED)
        add(author, with_friends(author, team), FP_OP_PROXY_FENCE)->site.modifiers = spaces[FLAWED ? 1 + BELOW(2) : 0];
}

static void write_for_copy(struct author *author, struct team issuer, struct place place)
{
    struct team writer = thread_in(author, issuer);
    bool in_writer = CHANCE(60);
    touch(author, writer, place, 80);
    if (in_writer)
        proxy_fence(author, writer);
    meet(author, writer, issuer);
    if (!in_writer)
        proxy_fence(author, issuer);
}

static struct move *copy_end(struct author *author, struct team team, enum fp_op op, struct place place, int mbarrier)
{
    struct move *move = add(author, team, op);
    move->place = place;
    move->mbarrier = mbarrier;
    move->value = 32;
    if (op == FP_OP_COPY_READ || op == FP_OP_COPY_WRITE)
        move->place.stride = (int)(move->site.size = 8);
    else if (fp_lane_count(team.mask) > 1)
        move->place.stride = 32;
    return move;
}

static void maybe_reduce(struct author *author, struct move *write)
{
    if (!CHANCE(25))
        return;
    write->site.rmw = FP_RMW_ADD;
    write->site.size = 4;
    write->site.scope = write->place.space == FP_SPACE_GLOBAL ? FP_SCOPE_GPU : FP_SCOPE_CLUSTER;
}

void async_copy(struct author *author)
{
    struct team issuer = any_thread(author);
    struct place global = any_place(author, DATA_AT, issuer, false), shared = any_place(author, DATA_AT, issuer, true);
    enum fp_op commit = ANY(FP_OP_COPY_COMMIT, FP_OP_BULK_COMMIT, FP_OP_WGMMA_COMMIT);
    if (CHANCE(70))
        write_for_copy(author, issuer, CHANCE(60) ? shared : global);
    issuer = with_friends(author, issuer);
    for (unsigned groups = 1 + BELOW(2); groups; groups--) {
        if (commit == FP_OP_COPY_COMMIT) {
            copy_end(author, issuer, FP_OP_COPY_READ, global, 0);
            copy_end(author, issuer, FP_OP_COPY_WRITE, shared, 0);
        } else if (commit == FP_OP_BULK_COMMIT) {
            copy_end(author, issuer, FP_OP_BULK_READ, shared, 0);
            maybe_reduce(author, copy_end(author, issuer, FP_OP_BULK_WRITE, global, 0));
        } else {
            copy_end(author, issuer, FP_OP_WGMMA_READ, shared, 0);
        }
        if (!FLAWED)
            add(author, issuer, commit);
        if (groups > 1 && CHANCE(30))
            continue;
        struct move *wait = add(author, FLAWED ? thread_in(author, issuer) : issuer, commit + 1);
        wait->site.pending = FLAWED;
        wait->site.modifiers = commit == FP_OP_BULK_COMMIT && CHANCE(30) ? FP_MOD_READS : 0;
    }
    struct team user = thread_in(author, issuer);
    meet(author, issuer, user);
    touch(author, user, shared, 50);
    if (CHANCE(50))
        touch(author, user, global, 50);
}

/* Copies fill one buffer while threads use another, with a block barrier in each turn. */
void staged_copies(struct author *author)
{
    struct team team = any_thread(author);
    team.mask = CHANCE(70) ? author->live[team.warp] : team.mask;
    struct place source = any_place(author, DATA_AT, team, false), stages[3];
    unsigned depth = 2 + BELOW(2);
    for (unsigned i = 0; i < depth; i++)
        stages[i] = any_place(author, DATA_AT, team, true);
    for (unsigned turn = 0, turns = 2 + BELOW(3); turn < turns; turn++) {
        copy_end(author, team, FP_OP_COPY_READ, source, 0);
        copy_end(author, team, FP_OP_COPY_WRITE, stages[turn % depth], 0);
        add(author, FLAWED ? thread_in(author, team) : team, FP_OP_COPY_COMMIT);
        add(author, FLAWED ? thread_in(author, team) : team, FP_OP_COPY_WAIT)->site.pending = depth - 2 + FLAWED;
        if (!FLAWED)
            block_barrier(author, team);
        touch(author, thread_in(author, team), stages[(turn + 2) % depth], 20);
    }
}

static struct move *on_mbarrier(struct author *author, struct team team, enum fp_op op, struct place place, int value)
{
    struct move *move = add(author, team, op);
    move->place = place;
    move->value = (uint64_t)value;
    if (op == FP_OP_MBARRIER_ARRIVE || op == FP_OP_MBARRIER_ARRIVE_EXPECT || op == FP_OP_MBARRIER_WAIT) {
        move->site.order = FLAWED ? FP_ORDER_RELAXED : op == FP_OP_MBARRIER_WAIT ? FP_ORDER_ACQUIRE : FP_ORDER_RELEASE;
        move->site.scope = FLAWED || author->cluster == 1 ? FP_SCOPE_CTA : FP_SCOPE_CLUSTER;
    }
    return move;
}

/* A barrier of the whole cluster. */
static void meet_all(struct author *author, struct team team)
{
    if (FLAWED)
        return;
    team.block -= team.block % author->cluster;
    team.mask = UINT32_MAX;
    for (unsigned i = 0; i < author->cluster * author->warps; i++) {
        struct team warp = {team.kernel, team.block + i / author->warps, i % author->warps, UINT32_MAX};
        if (author->cluster > 1)
            add(author, warp, FP_OP_CLUSTER_WAIT)->site.order = FP_ORDER_RELEASE;
    }
    if (author->cluster == 1)
        block_barrier(author, team);
}

static void fill_and_arrive(struct author *author, struct team team, struct place mbarrier, struct place data)
{
    struct place source = any_place(author, DATA_AT, team, false);
    source.owner = data.owner;
    unsigned how = BELOW(4);
    if (how == 0) {
        bool at_once = CHANCE(60);
        on_mbarrier(author, team, at_once ? FP_OP_MBARRIER_ARRIVE_EXPECT : FP_OP_MBARRIER_EXPECT, mbarrier, 32);
        bool is_store = CHANCE(25); /* st.async or red.async */
        if (!is_store)
            copy_end(author, team, FP_OP_BULK_READ, source, (int)mbarrier.offset);
        struct move *write = copy_end(author, team, FP_OP_BULK_WRITE, data, (int)mbarrier.offset);
        write->site.modifiers = is_store ? FP_MOD_GENERIC : 0;
        maybe_reduce(author, write);
        if (at_once)
            return;
    } else if (how == 1 && team.block == data.owner) {
        bool counts = CHANCE(50);
        copy_end(author, team, FP_OP_COPY_READ, source, 0);
        copy_end(author, team, FP_OP_COPY_WRITE, data, 0);
        on_mbarrier(author, team, FP_OP_COPY_ARRIVE, mbarrier, 0)->site.counts = counts;
        if (counts)
            return;
    } else {
        touch(author, team, data, 80);
        if (CHANCE(30))
            fence(author, team);
    }
    on_mbarrier(author, team, FP_OP_MBARRIER_ARRIVE, mbarrier, 1);
}

void mbarrier_exchange(struct author *author)
{
    struct team owner = any_thread(author);
    struct place data = any_place(author, DATA_AT, owner, true);
    struct place mbarrier = {FP_SPACE_SHARED, owner.block, MBARRIERS_AT + 8 * BELOW(MBARRIERS), 0, 0};
    int count = ANY(1, 1, 2);
    on_mbarrier(author, owner, FP_OP_MBARRIER_INIT, mbarrier, count);
    meet_all(author, owner);
    for (unsigned phases = 1 + BELOW(3); phases; phases--) {
        struct team producer = owner;
        for (int arrivals = count - FLAWED; arrivals > 0; arrivals--) {
            producer = CHANCE(30) ? cluster_mate(author, owner) : thread_in(author, owner);
            fill_and_arrive(author, producer, mbarrier, data);
        }
        bool by_parity = CHANCE(70);
        struct team consumer = by_parity ? thread_in(author, owner) : producer;
        on_mbarrier(author, with_friends(author, consumer), FP_OP_MBARRIER_WAIT, mbarrier, by_parity);
        if (CHANCE(30))
            fence(author, consumer);
        touch(author, consumer, data, 30);
    }
}

/* Whole warps fill, arrive and wait, as in cuda::pipeline. */
void warp_pipeline(struct author *author)
{
    struct team owner = any_thread(author), warps[2] = {owner, thread_in(author, owner)};
    struct place data = any_place(author, DATA_AT, owner, true), source = any_place(author, DATA_AT, owner, false);
    struct place mbarrier = {FP_SPACE_SHARED, owner.block, MBARRIERS_AT + 8 * BELOW(MBARRIERS), 0, 0};
    unsigned producers = 1 + BELOW(2), count = 0;
    for (unsigned i = 0; i < producers; i++)
        count += fp_lane_count(warps[i].mask = author->live[warps[i].warp]);
    on_mbarrier(author, owner, FP_OP_MBARRIER_INIT, mbarrier, (int)count - (count > 1 && FLAWED));
    meet_all(author, owner);
    for (unsigned phases = 1 + BELOW(3); phases; phases--) {
        for (unsigned i = 0; i < producers; i++) {
            bool copies = CHANCE(40), counts = copies && CHANCE(50);
            if (copies) {
                copy_end(author, warps[i], FP_OP_COPY_READ, source, 0);
                copy_end(author, warps[i], FP_OP_COPY_WRITE, data, 0);
                on_mbarrier(author, warps[i], FP_OP_COPY_ARRIVE, mbarrier, 0)->site.counts = counts;
            } else {
                touch(author, thread_in(author, owner), data, 70);
            }
            if (!counts)
                on_mbarrier(author, warps[i], FP_OP_MBARRIER_ARRIVE, mbarrier, 1);
        }
        struct team consumer = CHANCE(50) ? warps[0] : thread_in(author, owner);
        on_mbarrier(author, consumer, FP_OP_MBARRIER_WAIT, mbarrier, CHANCE(70));
        touch(author, consumer, data, 30);
    }
}

static void use_tensor_memory(struct author *author, struct team warp, struct place tile, enum fp_op op)
{
    warp.mask = author->live[warp.warp];
    copy_end(author, warp, op, tile, 0);
    if (!FLAWED)
        add(author, warp, FP_OP_TMEM_WAIT)->site.modifiers = (op == FP_OP_TMEM_READ) != FLAWED ? FP_MOD_READS : 0;
}

/* One thread starts tcgen05.mma, and a warp that has waited for its commit works on the accumulator. */
void tensor_core_pipeline(struct author *author)
{
    struct team issuer = any_thread(author);
    struct place operand = any_place(author, DATA_AT, issuer, true), tile = operand;
    struct place mbarrier = {FP_SPACE_SHARED, issuer.block, MBARRIERS_AT + 8 * BELOW(MBARRIERS), 0, 0};
    tile.offset += FP_TENSOR_WINDOW;
    on_mbarrier(author, issuer, FP_OP_MBARRIER_INIT, mbarrier, 1);
    meet_all(author, issuer);
    for (unsigned tiles = 1 + BELOW(2); tiles; tiles--) {
        if (CHANCE(60))
            write_for_copy(author, issuer, operand);
        for (unsigned steps = 1 + BELOW(2); steps; steps--) {
            struct team next = CHANCE(20) ? cluster_mate(author, issuer) : issuer;
            if (memcmp(&next, &issuer, sizeof next) != 0)
                meet(author, issuer, next);
            issuer = next;
            copy_end(author, issuer, FP_OP_MMA_READ, CHANCE(80) ? operand : tile, 0);
            copy_end(author, issuer, FP_OP_MMA_WRITE, tile, 0);
        }
        on_mbarrier(author, issuer, FP_OP_MMA_COMMIT, mbarrier, 0);
        struct team warp = thread_in(author, (struct team){.kernel = issuer.kernel, .block = mbarrier.owner});
        warp.mask = author->live[warp.warp];
        if (!FLAWED)
            on_mbarrier(author, warp, FP_OP_MBARRIER_WAIT, mbarrier, 1);
        for (unsigned uses = 1 + BELOW(2); uses; uses--)
            use_tensor_memory(author, warp, tile, ANY(FP_OP_TMEM_READ, FP_OP_TMEM_READ, FP_OP_TMEM_WRITE));
        meet(author, warp, issuer);
    }
}

static void tensor_map_fence(struct author *author, struct team team, enum fp_order order)
{
    if (FLAWED)
        return;
    struct move *move = add(author, team, FP_OP_PROXY_FENCE);
    move->site.modifiers = FLAWED ? 0 : FP_MOD_TENSORMAP;
    move->site.order = FLAWED ? ANY(FP_ORDER_ACQUIRE, FP_ORDER_RELEASE) : (int)order;
}

void tensor_map_update(struct author *author)
{
    struct team editor = any_thread(author), user = CHANCE(50) ? editor : thread_in(author, editor);
    struct place map = any_place(author, DATA_AT, editor, false);
    touch(author, editor, map, 100);
    tensor_map_fence(author, editor, FP_ORDER_RELEASE);
    meet(author, editor, user);
    tensor_map_fence(author, user, FP_ORDER_ACQUIRE);
    struct move *load = add(author, user, FP_OP_LOAD);
    load->place = map;
    load->site.order = FP_ORDER_WEAK;
    load->site.size = 16;
    load->site.modifiers = FP_MOD_TENSORMAP;
}

void early_exit(struct author *author)
{
    struct team leaver = any_thread(author), other = thread_in(author, leaver);
    struct place place = any_place(author, DATA_AT, leaver, CHANCE(50));
    touch(author, leaver, place, 70);
    add(author, with_friends(author, leaver), FP_OP_EXIT);
    meet(author, other, other);
    touch(author, other, place, 50);
}
