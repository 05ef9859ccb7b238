/* A copy stands in the scene as a launch with no threads, so flags between launches order it as they do a launch. */
#include "lib/analysis/streams/copies.h"

#include "lib/analysis/order/world.h"
#include "lib/support/search.h"

/* The scene's copies in one stream, ascending. */
struct queue {
    FP_VEC(uint32_t) copies;
};

struct inquiry {
    const struct fp_scene *scene;
    const fp_collisions *collisions;
    struct fp_script script;
    struct fp_world *world; /* NULL if there is no flag to follow */
    FP_VEC(fp_node) clocks; /* with a world: of each checked lane, in the script's order */
    FP_VEC(struct queue) queues;
};

/* One lane's access. */
struct touch {
    uint32_t launch, time, lane;
    fp_node clock;
    struct fp_range bytes;
    bool writes;
};

static void queue_copies(struct inquiry *inquiry)
{
    struct fp_map numbers = {0};
    FP_EACH (launch, inquiry->scene->launches) {
        if (launch->subject)
            continue;
        struct queue *queue = FP_ITEM_FOR(inquiry->queues, &numbers, launch->stream, 0, {0});
        FP_PUSH(queue->copies) = (uint32_t)(launch - inquiry->scene->launches.at);
    }
    fp_map_free(&numbers);
}

static void play(struct inquiry *inquiry)
{
    struct fp_world *world = inquiry->world = fp_world_new(&inquiry->script, &(struct fp_rules){0});
    for (uint32_t time = 1; time <= inquiry->script.moves.count; time++) {
        fp_world_enter(world, time);
        FP_EACH_LANE (lane, fp_move_at(&inquiry->script, time)->checked)
            FP_PUSH(inquiry->clocks) = fp_world_clock(world, lane);
        fp_world_perform(world);
    }
}

static bool comes_before(const struct inquiry *inquiry, uint32_t copy, const struct touch *touch)
{
    struct fp_world *world = inquiry->world;
    return world ? fp_graph_reaches(fp_world_graph(world), fp_world_launch_end(world, copy), touch->clock)
                 : copy < touch->launch && fp_launches_ordered(inquiry->scene, copy, touch->launch);
}

static bool comes_after(const struct inquiry *inquiry, uint32_t copy, const struct touch *touch)
{
    struct fp_world *world = inquiry->world;
    return world ? fp_world_knows(world, fp_world_launch_start(world, copy), touch->time, touch->lane)
                 : copy > touch->launch && fp_launches_ordered(inquiry->scene, copy, touch->launch);
}

static bool meets(uint64_t address, uint64_t size, struct fp_range bytes)
{
    return address && size && fp_ranges_meet(fp_range_at(address, size), bytes);
}

/* If they conflict, gives the race its address and the copy's side. */
static bool conflicts(const struct inquiry *inquiry, uint32_t copy, const struct touch *touch, struct fp_race *race)
{
    size_t event = fp_scene_op(inquiry->scene, copy)->event;
    const struct fp_copy *call = &inquiry->scene->trace->events.at[event].copy;
    bool writes = meets(call->dst, call->size, touch->bytes);
    if (!writes && !(touch->writes && meets(call->src, call->size, touch->bytes)))
        return false;
    race->address = FP_MAX(touch->bytes.first, writes ? call->dst : call->src);
    race->accesses[1] = (struct fp_access){.site = FP_HOST_COPY, .position = event, .writes = writes};
    return true;
}

/* Of a stream's copies, some first ones precede an access and some last ones follow it. */
static bool races_in(const struct inquiry *inquiry, const struct queue *queue, const struct touch *touch,
                     struct fp_race *race)
{
    const uint32_t *copies = queue->copies.at;
    size_t i;
    FP_LOWER_BOUND(i, queue->copies.count, comes_before(inquiry, copies[i], touch));
    for (; i < queue->copies.count && !comes_after(inquiry, copies[i], touch); i++)
        if (conflicts(inquiry, copies[i], touch, race))
            return true;
    return false;
}

/* `collision` holds some of its bytes. */
static bool races(const struct inquiry *inquiry, const struct fp_collision *collision, const struct touch *touch,
                  struct fp_race *race)
{
    const struct fp_scene *scene = inquiry->scene;
    size_t i;
    FP_LOWER_BOUND(i, scene->launches.count, scene->launches.at[i].op < collision->copy);
    uint32_t likeliest = (uint32_t)i;
    if (conflicts(inquiry, likeliest, touch, race) &&
        !(inquiry->world && (comes_before(inquiry, likeliest, touch) || comes_after(inquiry, likeliest, touch))))
        return true;
    FP_EACH (queue, inquiry->queues)
        if (races_in(inquiry, queue, touch, race))
            return true;
    return false;
}

static void check_move(const struct inquiry *inquiry, uint32_t time, const fp_node *clocks,
                       struct fp_findings *findings)
{
    const struct fp_scene *scene = inquiry->scene;
    const struct fp_move *move = fp_move_at(&inquiry->script, time);
    const struct fp_scene_block *block = &scene->blocks.at[move->block];
    const struct fp_site *site = &scene->sites[move->step->site];
    uint32_t writing = site->traits & FP_WRITES ? move->checked : 0;
    if (fp_is_strong_in(scene, move->step, site))
        writing &= ~fp_only_reading(fp_note_of(inquiry->script.survey, move->block, move->segment, move->step));
    bool undecided = scene->trace->header.unordered;
    struct fp_race later, race = {.severity = undecided ? FP_NOTE : FP_ERROR,
                                  .kind = undecided ? FP_KIND_UNDECIDED : FP_KIND_CROSS_STREAM,
                                  .space = FP_SPACE_GLOBAL};
    struct fp_range bytes[32];
    fp_lane_bytes(move->segment, move->step, site, bytes);
    /* Unless flags or failed swaps tell the lanes apart, a collision is a race. */
    bool plain = !inquiry->world && (!(site->traits & FP_WRITES) || writing == move->checked);
    const struct fp_collision *collision = NULL;
    FP_EACH_LANE (lane, move->checked) {
        struct touch touch = {block->launch, time, lane, clocks ? *clocks++ : 0, bytes[lane], writing >> lane & 1};
        if (!collision || !fp_ranges_meet(collision->bytes, bytes[lane]))
            collision = fp_collision_at(inquiry->collisions, scene->launches.at[block->launch].op, move->step->site,
                                        bytes[lane]);
        if (!collision || !((plain && race.count) || races(inquiry, collision, &touch, race.count ? &later : &race)) ||
            race.count++)
            continue;
        race.kinds = 1U << race.kind;
        race.accesses[0] = fp_access_at(block->subject, fp_place_of(0, move->segment, move->step, lane));
        race.accesses[0].writes = touch.writes;
        race.accesses[1].launch = race.accesses[0].launch;
    }
    if (race.count)
        fp_findings_add_race(findings, &race);
}

void fp_check_copies(const struct fp_scene *scene, const fp_collisions *collisions, struct fp_findings *findings)
{
    struct fp_survey survey;
    struct inquiry inquiry = {.scene = scene, .collisions = collisions};
    fp_survey_scene(&survey, scene);
    fp_script_write(&inquiry.script, &survey, FP_CHECK_CONTESTED);
    queue_copies(&inquiry);
    if (inquiry.script.predecessor_starts)
        play(&inquiry);
    size_t lanes = 0;
    for (uint32_t time = 1; time <= inquiry.script.moves.count; time++) {
        uint32_t checked = fp_move_at(&inquiry.script, time)->checked;
        if (checked)
            check_move(&inquiry, time, inquiry.world ? inquiry.clocks.at + lanes : NULL, findings);
        lanes += fp_lane_count(checked);
    }
    FP_EACH (queue, inquiry.queues)
        free(queue->copies.at);
    free(inquiry.queues.at);
    free(inquiry.clocks.at);
    fp_world_free(inquiry.world);
    fp_script_free(&inquiry.script);
    fp_survey_free(&survey);
}
