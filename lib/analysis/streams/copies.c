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
};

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

static bool meets(uint64_t address, uint64_t size, struct fp_range bytes)
{
    return address && size && fp_ranges_meet(fp_range_at(address, size), bytes);
}

/* If they conflict, gives the race its address and the copy's side. */
static bool conflicts(const struct inquiry *inquiry, uint32_t copy, const struct access *access, struct fp_race *race)
{
    size_t event = fp_host_op_of(inquiry->block_set, copy)->event;
    const struct fp_copy *call = &inquiry->block_set->trace->events.at[event].copy;
    bool writes = meets(call->dst, call->size, access->bytes);
    if (!writes && !(access->writes && meets(call->src, call->size, access->bytes)))
        return false;
    race->address = FP_MAX(access->bytes.first, writes ? call->dst : call->src);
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
    const struct fp_block_set *block_set = inquiry->block_set;
    size_t i;
    FP_LOWER_BOUND(i, block_set->launches.count, block_set->launches.at[i].op < collision->copy);
    uint32_t likeliest = (uint32_t)i;
    if (conflicts(inquiry, likeliest, access, race) &&
        !(inquiry->hb && (comes_before(inquiry, likeliest, access) || comes_after(inquiry, likeliest, access))))
        return true;
    FP_EACH (queue, inquiry->queues)
        if (races_in(inquiry, queue, access, race))
            return true;
    return false;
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
    bool undecided = block_set->trace->header.unordered;
    struct fp_race later, race = {.severity = undecided ? FP_NOTE : FP_ERROR,
                                  .kind = undecided ? FP_KIND_UNDECIDED : FP_KIND_CROSS_STREAM,
                                  .space = FP_SPACE_GLOBAL};
    struct fp_range bytes[32];
    fp_lane_bytes(action->segment, action->step, site, bytes);
    /* Unless flags or failed swaps tell the lanes apart, a collision is a race. */
    bool plain = !inquiry->hb && (!(site->traits & FP_WRITES) || writing == action->checked);
    const struct fp_collision *collision = NULL;
    FP_EACH_LANE (lane, action->checked) {
        struct access access = {block->launch, time, lane, clocks ? *clocks++ : 0, bytes[lane], writing >> lane & 1};
        if (!collision || !fp_ranges_meet(collision->bytes, bytes[lane]))
            collision = fp_collision_at(inquiry->collisions, block_set->launches.at[block->launch].op,
                                        action->step->site, bytes[lane]);
        if (!collision || !((plain && race.count) || races(inquiry, collision, &access, race.count ? &later : &race)) ||
            race.count++)
            continue;
        race.kinds = 1U << race.kind;
        race.accesses[0] = fp_access_at(block->loaded, fp_place_of(0, action->segment, action->step, lane));
        race.accesses[0].writes = access.writes;
        race.accesses[1].launch = race.accesses[0].launch;
    }
    if (race.count)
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
    FP_EACH (queue, inquiry.queues)
        free(queue->copies.at);
    free(inquiry.queues.at);
    free(inquiry.clocks.at);
    fp_hb_free(inquiry.hb);
    fp_schedule_free(&inquiry.schedule);
    fp_prepass_free(&prepass);
}
