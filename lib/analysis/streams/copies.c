/* A copy stands in the block set as a launch with no threads, so flags between launches order it as they do a launch.
 */
#include "lib/analysis/streams/copies.h"

#include "lib/analysis/order/hb.h"
#include "lib/support/search.h"

/* The block set's copies in one stream, ascending. */
struct queue {
    FP_VEC(uint32_t) copies;
};

struct inquiry {
    const struct fp_block_set *block_set;
    const fp_collisions *collisions;
    struct fp_schedule schedule;
    struct fp_hb *hb;       /* NULL if there is no flag to follow */
    FP_VEC(fp_node) clocks; /* with a happens-before state: of each checked lane, in the schedule's order */
    FP_VEC(struct queue) queues;
};

/* One lane's access. */
struct access {
    uint32_t launch, time, lane;
    fp_node clock;
    struct fp_range bytes;
    bool writes;
    uint32_t used_bytes;
};

static uint32_t member_of(const struct fp_block_set *block_set, uint32_t op)
{
    size_t i;
    FP_LOWER_BOUND(i, block_set->launches.count, block_set->launches.at[i].op < op);
    return (uint32_t)i;
}

static void queue_copies(struct inquiry *inquiry)
{
    struct fp_map numbers = {0};
    FP_EACH (launch, inquiry->block_set->launches) {
        if (launch->loaded)
            continue;
        struct queue *queue = FP_ITEM_FOR(inquiry->queues, &numbers, launch->stream, 0, {0});
        FP_PUSH(queue->copies) = (uint32_t)(launch - inquiry->block_set->launches.at);
    }
    fp_map_free(&numbers);
}

static void play(struct inquiry *inquiry)
{
    struct fp_hb *hb = inquiry->hb = fp_hb_new(&inquiry->schedule, &(struct fp_variant_rules){0});
    for (uint32_t time = 1; time <= inquiry->schedule.actions.count; time++) {
        fp_hb_enter(hb, time);
        FP_EACH_LANE (lane, fp_action_at(&inquiry->schedule, time)->checked)
            FP_PUSH(inquiry->clocks) = fp_hb_clock(hb, lane);
        fp_hb_perform(hb);
    }
}

static bool comes_before(const struct inquiry *inquiry, uint32_t copy, const struct access *access)
{
    struct fp_hb *hb = inquiry->hb;
    return hb ? fp_graph_reaches(fp_hb_graph(hb), fp_hb_launch_end(hb, copy), access->clock)
              : copy < access->launch && fp_launches_ordered(inquiry->block_set, copy, access->launch);
}

static bool comes_after(const struct inquiry *inquiry, uint32_t copy, const struct access *access)
{
    struct fp_hb *hb = inquiry->hb;
    return hb ? fp_hb_knows(hb, fp_hb_launch_start(hb, copy), access->time, access->lane)
              : copy > access->launch && fp_launches_ordered(inquiry->block_set, copy, access->launch);
}

/* The first byte of a copy's end that the access uses; 0 if there is none. */
static uint64_t first_common(uint64_t address, uint64_t size, const struct access *access)
{
    if (!address || !fp_ranges_meet(fp_range_at(address, size), access->bytes))
        return 0;
    uint64_t first = FP_MAX(access->bytes.first, address);
    if (!access->used_bytes)
        return first;
    uint32_t used = access->used_bytes >> (first - access->bytes.first);
    first += used ? (unsigned)__builtin_ctz(used) : 0;
    return used && first - address < size ? first : 0;
}

/* If they conflict, gives the race its address and the copy's side. */
static bool conflicts(const struct inquiry *inquiry, uint32_t copy, const struct access *access, struct fp_race *race)
{
    size_t event = fp_host_op_of(inquiry->block_set, copy)->event;
    const struct fp_copy *call = &inquiry->block_set->trace->events.at[event].copy;
    uint64_t written = first_common(call->dst, call->size, access);
    uint64_t address = written || !access->writes ? written : first_common(call->src, call->size, access);
    bool writes = written;
    if (!address)
        return false;
    race->address = address;
    race->accesses[1] = (struct fp_access){.site = FP_HOST_COPY, .position = event, .writes = writes};
    return true;
}

/* Of a stream's copies, some first ones precede an access and some last ones follow it. */
static bool races_in(const struct inquiry *inquiry, const struct queue *queue, const struct access *access,
                     struct fp_race *race)
{
    const uint32_t *copies = queue->copies.at;
    size_t i;
    FP_LOWER_BOUND(i, queue->copies.count, comes_before(inquiry, copies[i], access));
    for (; i < queue->copies.count && !comes_after(inquiry, copies[i], access); i++)
        if (conflicts(inquiry, copies[i], access, race))
            return true;
    return false;
}

/* `collision` holds some of its bytes. */
static bool races(const struct inquiry *inquiry, const struct fp_collision *collision, const struct access *access,
                  struct fp_race *race)
{
    uint32_t likeliest = member_of(inquiry->block_set, collision->copy);
    if (conflicts(inquiry, likeliest, access, race) &&
        !(inquiry->hb && (comes_before(inquiry, likeliest, access) || comes_after(inquiry, likeliest, access))))
        return true;
    FP_EACH (queue, inquiry->queues)
        if (races_in(inquiry, queue, access, race))
            return true;
    return false;
}

/* An unordered trace does not show the events between streams. */
static struct fp_race race_of_streams(const struct fp_block_set *block_set)
{
    bool undecided = block_set->trace->header.unordered;
    enum fp_kind kind = undecided ? FP_KIND_UNDECIDED : FP_KIND_CROSS_STREAM;
    return (struct fp_race){
        .severity = undecided ? FP_NOTE : FP_ERROR, .kind = kind, .kinds = 1U << kind, .space = FP_SPACE_GLOBAL};
}

static void check_action(const struct inquiry *inquiry, uint32_t time, const fp_node *clocks,
                         struct fp_collector *findings)
{
    const struct fp_block_set *block_set = inquiry->block_set;
    const struct fp_action *action = fp_action_at(&inquiry->schedule, time);
    const struct fp_block_member *block = &block_set->blocks.at[action->block];
    const struct fp_site *site = &block_set->sites[action->step->site];
    uint32_t writing = site->traits & FP_WRITES ? action->checked : 0;
    if (fp_is_strong_in(block_set, action->step, site))
        writing &=
            ~fp_only_reading(fp_facts_of(inquiry->schedule.prepass, action->block, action->segment, action->step));
    struct fp_race later, race = race_of_streams(block_set);
    struct fp_range bytes[32];
    fp_lane_bytes(action->segment, action->step, site, bytes);
    /* Unless flags or failed swaps or unused bytes tell the lanes apart, a collision is a race. */
    bool plain = !inquiry->hb && !site->used_bytes && (!(site->traits & FP_WRITES) || writing == action->checked);
    const struct fp_collision *collision = NULL;
    FP_EACH_LANE (lane, action->checked) {
        struct access access = {block->launch,   time, lane, clocks ? *clocks++ : 0, bytes[lane], writing >> lane & 1,
                                site->used_bytes};
        if (!collision || !fp_ranges_meet(collision->bytes, bytes[lane]))
            collision = fp_collision_at(inquiry->collisions, block_set->launches.at[block->launch].op,
                                        action->step->site, bytes[lane]);
        if (!collision || !((plain && race.count) || races(inquiry, collision, &access, race.count ? &later : &race)) ||
            race.count++)
            continue;
        race.accesses[0] = fp_access_at(block->loaded, fp_place_of(0, action->segment, action->step, lane));
        race.accesses[0].writes = access.writes;
        race.accesses[1].launch = race.accesses[0].launch;
    }
    if (race.count)
        fp_collect_race(findings, &race);
}

static bool copy_precedes(const struct inquiry *inquiry, uint32_t a, uint32_t b)
{
    struct fp_hb *hb = inquiry->hb;
    return hb ? fp_graph_reaches(fp_hb_graph(hb), fp_hb_launch_end(hb, a), fp_hb_launch_start(hb, b))
              : a < b && fp_launches_ordered(inquiry->block_set, a, b);
}

/* If the two copies race on the collision's bytes, fills in the race. */
static bool copies_race(const struct inquiry *inquiry, uint32_t earlier, uint32_t later, struct fp_range bytes,
                        struct fp_race *race)
{
    size_t event = fp_host_op_of(inquiry->block_set, later)->event;
    const struct fp_copy *call = &inquiry->block_set->trace->events.at[event].copy;
    struct access access = {.bytes = bytes};
    access.writes = first_common(call->dst, call->size, &access);
    if (!conflicts(inquiry, earlier, &access, race) || copy_precedes(inquiry, earlier, later) ||
        copy_precedes(inquiry, later, earlier))
        return false;
    race->accesses[0] = race->accesses[1];
    race->accesses[1] = (struct fp_access){.site = FP_HOST_COPY, .position = event, .writes = access.writes};
    return true;
}

/* Flags between launches may order the copy that the collision names, and yet not another. */
static void check_copy(const struct inquiry *inquiry, const struct fp_collision *collision,
                       struct fp_collector *findings)
{
    uint32_t copy = member_of(inquiry->block_set, collision->op);
    struct fp_race race = race_of_streams(inquiry->block_set);
    bool found = copies_race(inquiry, member_of(inquiry->block_set, collision->copy), copy, collision->bytes, &race);
    FP_EACH (queue, inquiry->queues) {
        size_t i;
        FP_LOWER_BOUND(i, found ? 0 : queue->copies.count, copy_precedes(inquiry, queue->copies.at[i], copy));
        for (; !found && i < queue->copies.count && queue->copies.at[i] < copy; i++)
            found = copies_race(inquiry, queue->copies.at[i], copy, collision->bytes, &race);
    }
    race.count = 1;
    if (found)
        fp_collect_race(findings, &race);
}

void fp_check_copies(const struct fp_block_set *block_set, const fp_collisions *collisions,
                     struct fp_collector *findings)
{
    struct fp_prepass prepass;
    struct inquiry inquiry = {.block_set = block_set, .collisions = collisions};
    fp_prepass_run(&prepass, block_set);
    fp_schedule_build(&inquiry.schedule, &prepass, FP_CHECK_CANDIDATES);
    queue_copies(&inquiry);
    if (inquiry.schedule.predecessor_starts)
        play(&inquiry);
    size_t lanes = 0;
    for (uint32_t time = 1; time <= inquiry.schedule.actions.count; time++) {
        uint32_t checked = fp_action_at(&inquiry.schedule, time)->checked;
        if (checked)
            check_action(&inquiry, time, inquiry.hb ? inquiry.clocks.at + lanes : NULL, findings);
        lanes += fp_lane_count(checked);
    }
    FP_EACH (collision, *collisions)
        if (collision->site == FP_HOST_COPY)
            check_copy(&inquiry, collision, findings);
    FP_EACH (queue, inquiry.queues)
        free(queue->copies.at);
    free(inquiry.queues.at);
    free(inquiry.clocks.at);
    fp_hb_free(inquiry.hb);
    fp_schedule_free(&inquiry.schedule);
    fp_prepass_free(&prepass);
}
