/* Adds barriers to an excerpt, by counting for each record how many of them its threads have passed.
 *
 * A trace does not show a program's branches. So a barrier goes beside a line only if all its threads run that line
 * equally often between two barriers that the program has. Otherwise the edit must say that it stands outside the
 * branch, and a thread that skips the line passes the barrier when it first runs a line further down. */
#include "lib/analysis/repair/edited.h"

struct placement {
    struct fp_edited *edited;
    const struct fp_edit *edit;
    const uint32_t *passing;
    const bool *on_line;
    const struct fp_site *line;
    uint32_t rank; /* that of the line's site which is nearest to the barrier */
    /* Of the block being read. */
    uint32_t live[FP_MAX_WARPS];
    uint32_t wide_barriers;
};

/* The threads that one barrier is for, a warp or a block, in one phase. */
struct team {
    struct fp_excerpt_record *first, *end;
    unsigned first_warp, end_warp;
    uint32_t start_rank; /* the rank after that of the barrier which began the phase */
    /* What the threads did. */
    uint32_t most, least;    /* executions of the line by one thread */
    uint32_t last_in_branch; /* the greatest distance of the line, and of what ran between two of its executions */
    bool uneven;             /* the executions have different numbers of records, as in a loop whose length varies */
    bool halves;             /* at most half of the threads that ran the line ran it again, as in a tree */
};

static bool has_record(const struct team *team, const struct fp_excerpt_record *record)
{
    return record->warp >= team->first_warp && record->warp < team->end_warp;
}

static uint32_t lanes_passing(const struct placement *placement, const struct fp_excerpt_record *record)
{
    return placement->on_line[record->line_site] ? placement->passing[record - placement->edited->records.at] : 0;
}

/* How far down the source a rank is from the start of the phase. It wraps round, as the phase may be in a loop. */
static uint32_t distance(const struct placement *placement, const struct team *team, uint32_t rank)
{
    uint32_t ranks = placement->edited->excerpt->ranks;
    return (rank + ranks - team->start_rank) % ranks;
}

/* It is 0 if the source cannot tell. */
static uint32_t distance_of(const struct placement *placement, const struct team *team,
                            const struct fp_excerpt_record *record)
{
    const struct fp_excerpt_site *site = &placement->edited->excerpt->sites.at[record->line_site];
    if (site->site->op == FP_OP_EXIT || (site->site->op == FP_OP_BARRIER && record->step && !record->step->turn))
        return UINT32_MAX;
    bool comparable = !placement->on_line[record->line_site] && site->site->depth &&
                      strcmp(site->site->function, placement->line->function) == 0;
    return comparable ? distance(placement, team, site->rank) : 0;
}

struct thread_survey {
    uint32_t executions, records, farthest;
};

static void survey(const struct placement *placement, struct team *team)
{
    struct thread_survey threads[FP_MAX_WARPS][32];
    memset(threads[team->first_warp], 0, (team->end_warp - team->first_warp) * sizeof *threads);
    team->last_in_branch = distance(placement, team, placement->rank);
    for (const struct fp_excerpt_record *record = team->first; record < team->end; record++) {
        if (!has_record(team, record))
            continue;
        uint32_t far = placement->edit->outside_branch ? distance_of(placement, team, record) : 0;
        uint32_t passing = lanes_passing(placement, record);
        bool is_own = placement->on_line[record->line_site] && !placement->edit->frame;
        FP_EACH_LANE (lane, passing || is_own || far ? record->mask : 0) {
            struct thread_survey *thread = &threads[record->warp][lane];
            thread->records += is_own;
            thread->farthest = thread->executions ? FP_MAX(thread->farthest, far) : 0;
            if (passing >> lane & 1 && thread->executions++)
                team->last_in_branch = FP_MAX(team->last_in_branch, thread->farthest);
        }
    }
    enum { MOST_LEVELS = 16 };
    uint32_t stopped_after[MOST_LEVELS + 1] = {0};
    const struct thread_survey *any = NULL;
    team->least = UINT32_MAX;
    for (unsigned warp = team->first_warp; warp < team->end_warp; warp++) {
        FP_EACH_LANE (lane, placement->live[warp]) {
            const struct thread_survey *thread = &threads[warp][lane];
            any = any ? any : thread;
            team->uneven |= thread->records != any->records;
            team->most = FP_MAX(team->most, thread->executions);
            team->least = FP_MIN(team->least, thread->executions);
            stopped_after[FP_MIN(thread->executions, MOST_LEVELS)]++;
        }
    }
    team->halves = team->most < MOST_LEVELS && team->most > team->least + 1;
    for (uint32_t level = team->most, went_on = 0; team->halves && level >= FP_MAX(team->least, 1); level--) {
        team->halves = stopped_after[level] >= went_on;
        went_on += stopped_after[level];
    }
}

/* If some threads run the line more often than others, their loops may differ in length, and then there is no place
 * for a barrier inside. Only the steps of a tree are taken for a branch in a loop that all threads run. */
static bool all_come(const struct placement *placement, const struct team *team)
{
    if (!placement->edit->outside_branch)
        return team->least == team->most && !team->uneven;
    return team->least == team->most || team->most == 1 || team->halves;
}

/* A `return` that the trace places above the line. */
static bool leaves_early(const struct placement *placement, const struct fp_excerpt_record *record)
{
    const struct fp_excerpt_site *site = &placement->edited->excerpt->sites.at[record->line_site];
    return site->site->op == FP_OP_EXIT && site->site->depth && site->site->stack->line &&
           site->rank < placement->rank && strcmp(site->site->function, placement->line->function) == 0;
}

static uint32_t *counter_of(const struct placement *placement, struct fp_excerpt_record *record)
{
    return placement->edit->kind == FP_EDIT_ADD_WARP_BARRIER    ? &record->warp_barriers
           : placement->edit->kind == FP_EDIT_ADD_BLOCK_BARRIER ? &record->block_barriers
                                                                : &record->wide_barriers;
}

/* For each lane, where its last record in the branch or above it ends. The compiler gives some instructions the line of
 * a caller, so one record from further down does not show that the lane has left. */
static void find_branch_ends(const struct placement *placement, const struct team *team,
                             uint32_t ends[FP_MAX_WARPS][32])
{
    memset(ends[team->first_warp], 0, (team->end_warp - team->first_warp) * sizeof *ends);
    for (const struct fp_excerpt_record *record = team->first; record < team->end; record++)
        if (has_record(team, record) && distance_of(placement, team, record) <= team->last_in_branch)
            FP_EACH_LANE (lane, record->mask)
                ends[record->warp][lane] = (uint32_t)(record - team->first) + 1;
}

/* Lanes that run a record together have passed the same barriers. */
static bool count_passes(const struct placement *placement, const struct team *team)
{
    uint32_t passed[FP_MAX_WARPS][32], branch_ends[FP_MAX_WARPS][32];
    memset(passed[team->first_warp], 0, (team->end_warp - team->first_warp) * sizeof *passed);
    bool after = fp_stands_after(placement->edit), outside = placement->edit->outside_branch;
    if (outside)
        find_branch_ends(placement, team, branch_ends);
    for (struct fp_excerpt_record *record = team->first; record < team->end; record++) {
        if (!has_record(team, record))
            continue;
        uint32_t passing = lanes_passing(placement, record), most = 0, least = UINT32_MAX, *own = passed[record->warp];
        bool has_left = outside;
        FP_EACH_LANE (lane, record->mask) {
            has_left = has_left && branch_ends[record->warp][lane] <= record - team->first;
            most = FP_MAX(most, own[lane] + (!after && passing >> lane & 1));
            least = FP_MIN(least, own[lane] + (!after && passing >> lane & 1));
        }
        if (outside ? placement->edit->kind != FP_EDIT_ADD_WARP_BARRIER && leaves_early(placement, record)
                    : most != least)
            return false;
        if (most > team->most || has_left)
            most = team->most;
        *counter_of(placement, record) += most;
        FP_EACH_LANE (lane, record->mask)
            own[lane] = most + (after && passing >> lane & 1);
    }
    return true;
}

static bool place_in_phase(struct placement *placement, struct team phase)
{
    bool of_warps = placement->edit->kind == FP_EDIT_ADD_WARP_BARRIER,
         is_wide = placement->edit->kind > FP_EDIT_ADD_BLOCK_BARRIER;
    uint32_t warps = 0;
    for (struct fp_excerpt_record *record = phase.first; record < phase.end; record++) {
        warps |= lanes_passing(placement, record) ? 1U << (of_warps ? record->warp : 0) : 0;
        record->wide_barriers += is_wide ? placement->wide_barriers : 0;
    }
    FP_EACH_LANE (warp, warps) {
        struct team team = phase;
        team.first_warp = warp;
        team.end_warp = of_warps ? warp + 1 : FP_MAX_WARPS;
        survey(placement, &team);
        if (!all_come(placement, &team) || !count_passes(placement, &team))
            return false;
        placement->wide_barriers += is_wide ? team.most : 0;
    }
    return true;
}

static bool place_in_block(struct placement *placement, const struct fp_excerpt_block *block)
{
    const struct fp_excerpt *excerpt = placement->edited->excerpt;
    struct fp_excerpt_record *first = placement->edited->records.at + block->first;
    struct fp_excerpt_record *end = placement->edited->records.at + block->end;
    /* An excerpt may begin after some threads have exited, but then they have no records. */
    memset(placement->live, 0, sizeof placement->live);
    for (unsigned warp = 0;
         first < end && !first->phase && warp * 32 < fp_volume(excerpt->runs.at[block->run].launch->block); warp++)
        placement->live[warp] = fp_warp_lanes(excerpt->runs.at[block->run].launch, warp);
    for (const struct fp_excerpt_record *record = first; record < end; record++)
        placement->live[record->warp] |= record->mask;
    placement->wide_barriers = 0;
    for (struct team phase = {.first = first, .end = first}; phase.first < end; phase.first = phase.end) {
        while (phase.end < end && phase.end->phase == phase.first->phase)
            phase.end++;
        if (!place_in_phase(placement, phase))
            return false;
        for (const struct fp_excerpt_record *record = phase.first; record < phase.end; record++) {
            enum fp_op op = placement->edited->sites.at[record->site].op;
            placement->live[record->warp] &= op == FP_OP_EXIT ? ~record->mask : UINT32_MAX;
            if (op == FP_OP_BARRIER && !record->step->turn)
                phase.start_rank = excerpt->sites.at[record->site].rank + 1;
        }
    }
    return true;
}

static bool place_in_all(struct placement *placement)
{
    const fp_excerpt_blocks *blocks = &placement->edited->blocks;
    FP_EACH (block, *blocks) {
        uint32_t of_previous = placement->wide_barriers;
        if (!place_in_block(placement, block) ||
            (block > blocks->at && block[-1].run == block->run && placement->wide_barriers != of_previous))
            return false;
    }
    /* In a loop, the blocks that were not replayed may come more or less often. */
    return placement->edit->kind != FP_EDIT_ADD_GRID_BARRIER || placement->wide_barriers <= 1 ||
           placement->edited->excerpt->has_all_blocks;
}

/* A line in a helper has a position in the source for each call. Each is a run of ranks, and is placed by itself. */
static bool place_for_each_call(struct placement *placement, const bool *on_line)
{
    enum { MOST_CALLS = 16 };
    const struct fp_excerpt *excerpt = placement->edited->excerpt;
    bool *by_rank = FP_NEW(by_rank, excerpt->ranks + 1), *in_call = FP_NEW(in_call, excerpt->sites.count);
    bool possible = placement->line->depth;
    for (size_t i = 0; i < excerpt->sites.count; i++)
        by_rank[excerpt->sites.at[i].rank] |= on_line[i];
    placement->on_line = in_call;
    for (uint32_t first = 0, end, calls = 0; possible && first < excerpt->ranks; first = end + 1) {
        for (end = first; by_rank[end];)
            end++;
        if (end == first)
            continue;
        for (size_t i = 0; i < excerpt->sites.count; i++) {
            in_call[i] = on_line[i] && excerpt->sites.at[i].rank >= first && excerpt->sites.at[i].rank < end;
            placement->line = in_call[i] ? excerpt->sites.at[i].site : placement->line;
        }
        placement->rank = fp_stands_after(placement->edit) ? end - 1 : first;
        possible = calls++ < MOST_CALLS && place_in_all(placement);
    }
    free(by_rank);
    free(in_call);
    return possible;
}

bool fp_count_barrier(struct fp_edited *edited, const struct fp_edit *edit)
{
    uint32_t *passing = fp_lanes_passing(edited, edit);
    bool *on_line = fp_sites_on_line(edited->excerpt, edit);
    struct placement placement = {edited, edit, passing, on_line,
                                  .line = &edited->excerpt->trace->sites.at[edit->site]};
    bool possible = edit->outside_branch ? place_for_each_call(&placement, on_line) : place_in_all(&placement);
    free(passing);
    free(on_line);
    return possible;
}
