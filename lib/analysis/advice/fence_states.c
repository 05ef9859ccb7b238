#include "lib/analysis/advice/fence_states.h"

/* The fences that cover a thread's accesses. Those after a later access also cover all earlier ones, so only the
 * newest such set matters. */
struct covering {
    fp_set since, before; /* fences since the last access; and if there are none, the last that there were */
    fp_set foreign;       /* a set of sets: the fence.sc that others ran before a barrier, with no own fence since */
};

/* Strong reads that no fence has yet been held to acquire. */
struct awaiting {
    fp_set fences;
    uint32_t read;     /* an index in `reads`, plus 1; 0 if there is none */
    uint32_t firmness; /* enum fp_firmness */
    uint32_t forced;   /* it reached a barrier unacquired, so a fence.sc after that relies on the forced order */
};

/* For one scope: only fences at least that wide are in its sets. It has no padding, as it is hashed. */
struct level {
    struct covering release, sc_release, separation;
    struct awaiting acquire, sc_acquire;
    uint32_t has_strong; /* there was a strong access to an address shared this widely */
};

struct state {
    struct level levels[FP_DEVICE_SCOPES];
    struct covering any_fence; /* of any order and scope */
    uint32_t has_access;
};

enum transition { ACCESS, FENCE, SIGNAL, LEAVING, GATHER, BARRIER };

static struct state state_of(const struct fp_fence_states *fence_states, fp_fence_state fence_state)
{
    return fence_state ? *(const struct state *)fence_states->states.items.at[fence_state - 1].bytes
                       : (struct state){0};
}

static uint64_t key_of(enum transition transition, uint64_t argument)
{
    return argument << 3 | transition;
}

static fp_fence_state remember(struct fp_fence_states *fence_states, fp_fence_state from, uint64_t key,
                               const struct state *to)
{
    fp_fence_state fence_state = fp_intern(&fence_states->states, to, sizeof *to) + 1;
    return *fp_map_slot(&fence_states->transitions, key, from) = fence_state;
}

void fp_fence_states_free(struct fp_fence_states *fence_states)
{
    fp_interner_free(&fence_states->states);
    fp_map_free(&fence_states->transitions);
    fp_map_free(&fence_states->read_numbers);
    free(fence_states->reads.at);
}

static fp_set newest(const struct covering *covering)
{
    return covering->since ? covering->since : covering->before;
}

static void cover_anew(struct covering *covering)
{
    covering->before = newest(covering);
    covering->since = 0;
}

static void settle(struct fp_fence_states *fence_states, struct awaiting *awaiting, struct fp_strength strength)
{
    if (!awaiting->fences)
        return;
    fence_states->clauses->forced_order |= awaiting->forced != 0;
    fp_clauses_add(fence_states->clauses, awaiting->fences, strength, awaiting->firmness, FP_REASON_ACQUIRE,
                   &fence_states->reads.at[awaiting->read - 1]);
    *awaiting = (struct awaiting){0};
}

/* The strengths of a fence, and of a fence.sc, for the level with this index. */
static struct fp_strength any_at(unsigned level)
{
    return (struct fp_strength){level + 1, FP_ORDER_ACQ_REL};
}

static struct fp_strength sc_at(unsigned level)
{
    return (struct fp_strength){level + 1, FP_ORDER_SC};
}

static void use_acquired(struct fp_fence_states *fence_states, struct state *state)
{
    for (unsigned i = 0; i < FP_DEVICE_SCOPES; i++) {
        settle(fence_states, &state->levels[i].acquire, any_at(i));
        settle(fence_states, &state->levels[i].sc_acquire, sc_at(i));
    }
}

static void make_access(struct fp_fence_states *fence_states, struct state *state)
{
    use_acquired(fence_states, state);
    for (unsigned i = 0; i < FP_DEVICE_SCOPES; i++) {
        cover_anew(&state->levels[i].release);
        cover_anew(&state->levels[i].sc_release);
    }
    cover_anew(&state->any_fence);
    state->has_access = true;
}

static fp_fence_state after_simple(struct fp_fence_states *fence_states, fp_fence_state from,
                                   enum transition transition)
{
    fp_fence_state known = fp_map_get(&fence_states->transitions, key_of(transition, 0), from);
    if (known)
        return known;
    struct state state = state_of(fence_states, from);
    (transition == ACCESS ? make_access : use_acquired)(fence_states, &state);
    return remember(fence_states, from, key_of(transition, 0), &state);
}

fp_fence_state fp_after_access(struct fp_fence_states *fence_states, fp_fence_state state)
{
    return after_simple(fence_states, state, ACCESS);
}

fp_fence_state fp_after_leaving(struct fp_fence_states *fence_states, fp_fence_state state)
{
    return after_simple(fence_states, state, LEAVING);
}

static void cover_with(struct fp_fence_states *fence_states, struct covering *covering, uint32_t site)
{
    *covering = (struct covering){.since = fp_set_with(fence_states->clauses, covering->since, site)};
}

/* A fence that cannot stand in for the earlier ones may yet release what they acquired, so it puts that to use. */
static void await_fence(struct fp_fence_states *fence_states, struct awaiting *awaiting, struct fp_strength strength,
                        uint32_t site, bool acquires)
{
    if (!acquires)
        settle(fence_states, awaiting, strength);
    else if (awaiting->read)
        awaiting->fences = fp_set_with(fence_states->clauses, awaiting->fences, site);
}

fp_fence_state fp_after_fence(struct fp_fence_states *fence_states, fp_fence_state from, uint32_t index)
{
    fp_fence_state known = fp_map_get(&fence_states->transitions, key_of(FENCE, index), from);
    if (known)
        return known;
    const struct fp_site *site = &fence_states->sites[index];
    struct state state = state_of(fence_states, from);
    bool general = !fp_site_is_restricted(site);
    for (unsigned i = 0; i < FP_DEVICE_SCOPES; i++) {
        struct level *level = &state.levels[i];
        bool wide_enough = general && site->scope > i, sc = wide_enough && site->order == FP_ORDER_SC;
        /* One that only acquires comes too late for what an earlier one releases. */
        bool stands_in = site->traits & FP_ACQUIRES && (site->traits & FP_RELEASES || !level->acquire.fences);
        await_fence(fence_states, &level->acquire, any_at(i), index, wide_enough && stands_in);
        await_fence(fence_states, &level->sc_acquire, sc_at(i), index, sc);
        if (wide_enough && site->traits & FP_RELEASES && state.has_access)
            cover_with(fence_states, &level->release, index);
        if (sc && state.has_access)
            cover_with(fence_states, &level->sc_release, index);
        if (sc && level->has_strong)
            cover_with(fence_states, &level->separation, index);
    }
    cover_with(fence_states, &state.any_fence, index);
    return remember(fence_states, from, key_of(FENCE, index), &state);
}

/* Other threads' fences count only through the forced order of fence.sc. */
static void require(struct fp_fence_states *fence_states, const struct covering *covering, struct fp_strength strength,
                    enum fp_firmness firmness, enum fp_reason reason, const struct fp_occasion *occasion)
{
    uint32_t count;
    const fp_set *foreign = fp_set_members(fence_states->clauses, covering->foreign, &count);
    fp_clauses_add(fence_states->clauses, newest(covering), strength, firmness, reason, occasion);
    strength.order = FP_ORDER_SC;
    for (uint32_t i = 0; i < count; i++)
        fp_clauses_add(fence_states->clauses, foreign[i], strength, firmness, reason, occasion);
}

static const struct fp_site *site_of(const struct fp_fence_states *fence_states, const struct fp_occasion *occasion)
{
    return &fence_states->sites[fp_place_step(occasion->place)->site];
}

/* Whether the fences all stand right before the write, on its line, as that of a seq_cst atomic does. A write that
 * releases by itself would then do as well. */
static bool are_own_fences(const struct fp_fence_states *fence_states, const struct covering *covering,
                           const struct fp_site *write)
{
    uint32_t count;
    const uint32_t *fences = fp_set_members(fence_states->clauses, covering->since, &count);
    for (uint32_t i = 0; i < count; i++)
        if (!fp_sites_share_line(&fence_states->sites[fences[i]], write))
            return false;
    return count && fp_is_atomic(write);
}

static void signal_write(struct fp_fence_states *fence_states, const struct level *level, unsigned index,
                         struct fp_signal signal, const struct fp_occasion *occasion)
{
    const struct fp_site *site = site_of(fence_states, occasion);
    bool firm = (index + 1 == signal.scope || signal.flags & FP_SIGNAL_EVERY_SCOPE) && !(signal.flags & FP_SIGNAL_IDLE);
    if (!(site->traits & FP_RELEASES)) {
        struct fp_strength strength = any_at(index);
        strength.order = are_own_fences(fence_states, &level->release, site) ? FP_ORDER_RELEASE : strength.order;
        fence_states->clauses->forced_order |= level->release.foreign != 0;
        require(fence_states, &level->release, strength, firm ? FP_FIRM : FP_IF_USED, FP_REASON_RELEASE, occasion);
    }
    require(fence_states, &level->sc_release, sc_at(index), firm ? FP_IF_FORCED : FP_IF_FORCED_AND_USED,
            FP_REASON_RELEASE, occasion);
}

static void await(struct awaiting *awaiting, struct awaiting read)
{
    uint32_t forced = awaiting->forced | read.forced;
    if (read.read && (!awaiting->read || read.firmness < awaiting->firmness)) {
        awaiting->read = read.read;
        awaiting->firmness = read.firmness;
    }
    awaiting->forced = forced;
}

static uint32_t read_number(struct fp_fence_states *fence_states, const struct fp_occasion *occasion,
                            struct fp_signal signal)
{
    uint32_t *number = fp_map_slot(&fence_states->read_numbers, fp_place_step(occasion->place)->site,
                                   signal.scope + (signal.flags & FP_SIGNAL_FAILED));
    if (!*number) {
        FP_PUSH(fence_states->reads) = *occasion;
        *number = (uint32_t)fence_states->reads.count;
    }
    return *number;
}

fp_fence_state fp_after_signal(struct fp_fence_states *fence_states, fp_fence_state from, struct fp_signal signal,
                               const struct fp_occasion *occasion)
{
    uint64_t site = fp_place_step(occasion->place)->site;
    uint64_t key = key_of(SIGNAL, site << 24 | (unsigned)signal.flags << 8 | signal.scope << 4 | signal.shared_at);
    fp_fence_state known = fp_map_get(&fence_states->transitions, key, from);
    if (known)
        return known;
    struct state state = state_of(fence_states, from);
    for (unsigned i = 0; signal.flags & FP_SIGNAL_WRITES && i < signal.scope; i++)
        signal_write(fence_states, &state.levels[i], i, signal, occasion);
    if (signal.flags & FP_SIGNAL_MARKS_FLAG)
        require(fence_states, &state.any_fence, any_at(0), FP_FIRM, FP_REASON_RELEASE, occasion);
    for (unsigned i = 0; i < signal.shared_at; i++) {
        struct level *level = &state.levels[i];
        if (!(signal.flags & FP_SIGNAL_SAME_ADDRESS)) {
            require(fence_states, &level->separation, sc_at(i), FP_FIRM, FP_REASON_STORE_BUFFERING, occasion);
            level->separation = (struct covering){0};
        }
        cover_anew(&level->separation);
        level->has_strong = true;
    }
    make_access(fence_states, &state);
    for (unsigned i = 0; signal.flags & FP_SIGNAL_READS && i < signal.scope; i++) {
        bool firm =
            (i + 1 == signal.scope || signal.flags & FP_SIGNAL_EVERY_SCOPE) && !(signal.flags & FP_SIGNAL_FAILED);
        uint32_t read = read_number(fence_states, occasion, signal);
        if (!(site_of(fence_states, occasion)->traits & FP_ACQUIRES))
            await(&state.levels[i].acquire, (struct awaiting){.read = read, .firmness = firm ? FP_FIRM : FP_IF_USED});
        await(&state.levels[i].sc_acquire,
              (struct awaiting){.read = read, .firmness = firm ? FP_IF_FORCED : FP_IF_FORCED_AND_USED});
    }
    return remember(fence_states, from, key, &state);
}

static void add_foreign(struct fp_fence_states *fence_states, struct covering *gathered, fp_set own, fp_set foreign)
{
    gathered->foreign = fp_set_union(fence_states->clauses, gathered->foreign, foreign);
    if (own)
        gathered->foreign = fp_set_with(fence_states->clauses, gathered->foreign, own);
}

fp_fence_state fp_gather_fence_state(struct fp_fence_states *fence_states, fp_fence_state gathered,
                                     fp_fence_state arriving)
{
    fp_fence_state known = fp_map_get(&fence_states->transitions, key_of(GATHER, arriving), gathered);
    if (known)
        return known;
    struct state state = state_of(fence_states, gathered), brought = state_of(fence_states, arriving);
    state.has_access |= brought.has_access;
    for (unsigned i = 0; i < FP_DEVICE_SCOPES; i++) {
        struct level *level = &state.levels[i];
        const struct level *own = &brought.levels[i];
        struct awaiting read = own->sc_acquire;
        read.forced |= own->acquire.read != 0;
        add_foreign(fence_states, &level->release, newest(&own->sc_release), own->release.foreign);
        add_foreign(fence_states, &level->sc_release, newest(&own->sc_release), own->sc_release.foreign);
        add_foreign(fence_states, &level->separation, newest(&own->separation), own->separation.foreign);
        await(&level->sc_acquire, read);
        level->has_strong |= own->has_strong;
    }
    return remember(fence_states, gathered, key_of(GATHER, arriving), &state);
}

fp_fence_state fp_after_barrier(struct fp_fence_states *fence_states, fp_fence_state from, fp_fence_state gathered)
{
    fp_fence_state known = fp_map_get(&fence_states->transitions, key_of(BARRIER, gathered), from);
    if (known)
        return known;
    struct state state = state_of(fence_states, from), met = state_of(fence_states, gathered);
    if (met.has_access)
        make_access(fence_states, &state);
    for (unsigned i = 0; i < FP_DEVICE_SCOPES; i++) {
        struct level *level = &state.levels[i];
        add_foreign(fence_states, &level->release, 0, met.levels[i].release.foreign);
        add_foreign(fence_states, &level->sc_release, 0, met.levels[i].sc_release.foreign);
        add_foreign(fence_states, &level->separation, 0, met.levels[i].separation.foreign);
        cover_anew(&level->separation);
        await(&level->sc_acquire, met.levels[i].sc_acquire);
        level->has_strong |= met.levels[i].has_strong;
    }
    return remember(fence_states, from, key_of(BARRIER, gathered), &state);
}
