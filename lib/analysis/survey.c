#include "lib/analysis/survey.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/faults/faults.h"
#include "lib/analysis/races/races.h"

/* One site's use by the launch. */
struct use {
    struct fp_use sum;
    /* The first two pieces that have it, or SIZE_MAX: its first users are among theirs. */
    size_t pieces[2];
};

struct pass {
    struct fp_survey *survey;
    fp_block_ranges *first_users; /* of each piece */
    struct worker_sums {
        unsigned contents;
        size_t clusters;
        struct fp_map site_numbers, use_numbers;
        FP_VEC(struct fp_global_site) global_sites;
        FP_VEC(struct use) uses;
        struct fp_collector races, faults;
        bool needs_global, touches_outside;
    } * sums;
};

static void add_global_site(struct worker_sums *sums, const struct fp_global_site *site)
{
    struct fp_global_site *sum =
        FP_ITEM_FOR(sums->global_sites, &sums->site_numbers, site->site, 0, {site->site, FP_NO_BYTES, 0});
    sum->hull = fp_range_hull(sum->hull, site->hull);
    sum->ranges += site->ranges;
}

static void add_use(struct worker_sums *sums, struct use use)
{
    struct use *kept = FP_ITEM_FOR(sums->uses, &sums->use_numbers, use.sum.site, 0, {use.sum, {SIZE_MAX, SIZE_MAX}});
    if (kept->pieces[0] != SIZE_MAX)
        kept->sum.executions += use.sum.executions;
    for (int i = 0; i < 2; i++) {
        kept->pieces[1] = FP_MIN(kept->pieces[1], FP_MAX(kept->pieces[0], use.pieces[i]));
        kept->pieces[0] = FP_MIN(kept->pieces[0], use.pieces[i]);
    }
}

static void gather_uses(const struct pass *pass, const struct fp_loaded_launch *piece, size_t index,
                        struct worker_sums *sums)
{
    fp_uses uses = fp_find_uses(piece);
    FP_EACH (use, uses)
        add_use(sums, (struct use){*use, {index, SIZE_MAX}});
    pass->first_users[index] = fp_first_users(piece, uses.count);
    sums->touches_outside = sums->touches_outside || fp_touches(piece, pass->survey->outside);
    free(uses.at);
}

static void check_clusters(const struct fp_survey *survey, const struct fp_loaded_launch *piece,
                           struct worker_sums *sums)
{
    struct fp_prefiltered prefiltered;
    fp_prefiltered_start(&prefiltered, piece, survey->extent);
    if (survey->checks_shared) {
        fp_prefilter_shared(&prefiltered);
        bool *needs_global = fp_check_shared(&prefiltered, survey->check_lanes, &sums->races);
        sums->needs_global |= needs_global != NULL;
        free(needs_global);
    }
    if (survey->gathers_uses)
        fp_find_faults(&prefiltered, survey->memory, &sums->faults);
    fp_prefiltered_free(&prefiltered);
}

static void survey_piece(void *context, struct fp_run *run, size_t index, unsigned worker)
{
    const struct pass *pass = context;
    const struct fp_survey *survey = pass->survey;
    struct worker_sums *sums = &pass->sums[worker];
    struct fp_loaded_launch piece;
    fp_launch_digest(&piece, run);
    sums->contents |= piece.contents;
    sums->clusters += piece.cluster_count;
    FP_EACH (site, piece.global_sites)
        add_global_site(sums, site);
    if (survey->marks)
        fp_mark_blocks(survey->marks,
                       (struct fp_block_span){&piece, piece.run.blocks, piece.run.blocks + piece.run.block_count},
                       worker);
    check_clusters(survey, &piece, sums);
    if (survey->gathers_uses)
        gather_uses(pass, &piece, index, sums);
    fp_launch_unload(&piece);
}

static void add_sums(struct worker_sums *to, const struct worker_sums *from)
{
    to->contents |= from->contents;
    to->clusters += from->clusters;
    to->needs_global |= from->needs_global;
    to->touches_outside |= from->touches_outside;
    FP_EACH (site, from->global_sites)
        add_global_site(to, site);
    FP_EACH (use, from->uses)
        add_use(to, *use);
    fp_collector_merge(&to->races, &from->races, 1);
    fp_collector_merge(&to->faults, &from->faults, 1);
}

static int compare_global_sites(const void *a, const void *b)
{
    return FP_COMPARE(((const struct fp_global_site *)a)->site, ((const struct fp_global_site *)b)->site);
}

static void conclude(const struct pass *pass, struct worker_sums *all)
{
    struct fp_survey *survey = pass->survey;
    if (survey->outline) {
        FP_SORT(all->global_sites, compare_global_sites);
        FP_EACH (site, all->global_sites)
            FP_PUSH(survey->outline->global_sites) = *site;
        survey->outline->contents = all->contents;
        survey->outline->cluster_count = all->clusters;
    }
    if (survey->checks_shared) {
        /* A piece could not know that another has flags, or an instruction that synchronizes in some unknown way. */
        survey->needs_global = all->needs_global || fp_may_order_through_global(all->contents, &all->races) ||
                               (all->races.result.races.count && all->contents & FP_HAS_OPAQUE_SYNC);
        fp_collector_free(&survey->shared_races);
        if (!survey->needs_global)
            fp_collector_merge(&survey->shared_races, &all->races, 1);
    }
    if (!survey->gathers_uses)
        return;
    fp_collector_merge(&survey->faults, &all->faults, 1);
    survey->touches_outside = all->touches_outside;
    FP_EACH (use, all->uses) {
        FP_PUSH(survey->uses) = use->sum;
        for (int i = 0; i < 2 && use->pieces[i] != SIZE_MAX; i++)
            FP_EACH (range, pass->first_users[use->pieces[i]])
                FP_PUSH(survey->first_users) = *range;
    }
    fp_block_ranges_normalize(&survey->first_users);
    fp_order_uses(&survey->uses, survey->source->launch->sites);
}

void fp_survey_pieces(struct fp_survey *survey)
{
    struct fp_launch_source *source = survey->source;
    struct pass pass = {.survey = survey};
    unsigned workers = fp_workers();
    FP_NEW(pass.first_users, source->pieces.count);
    FP_NEW(pass.sums, workers);
    survey->faults.trace = survey->shared_races.trace = source->launch->run.trace;
    for (unsigned i = 0; i < workers; i++)
        pass.sums[i].faults.trace = pass.sums[i].races.trace = survey->shared_races.trace;
    source->failed = source->failed || !fp_each_piece(source->parts, &source->pieces, survey_piece, &pass, source->err);
    for (unsigned i = 1; i < workers; i++)
        add_sums(pass.sums, &pass.sums[i]);
    conclude(&pass, pass.sums);
    for (struct worker_sums *sums = pass.sums; sums < pass.sums + workers; sums++) {
        fp_map_free(&sums->site_numbers);
        fp_map_free(&sums->use_numbers);
        fp_collector_free(&sums->races);
        fp_collector_free(&sums->faults);
        free(sums->global_sites.at);
        free(sums->uses.at);
    }
    for (size_t i = 0; i < source->pieces.count; i++)
        free(pass.first_users[i].at);
    free(pass.first_users);
    free(pass.sums);
}

void fp_survey_free(struct fp_survey *survey)
{
    fp_collector_free(&survey->shared_races);
    fp_collector_free(&survey->faults);
    free(survey->uses.at);
    free(survey->first_users.at);
}
