#include "tests/model/trial.h"

#include "lib/input/jsonl/jsonl.h"
#include "lib/report/draft/draft.h"
#include "lib/report/report.h"
#include "lib/support/limit.h"
#include "lib/support/map.h"
#include "lib/support/parallel.h"
#include "tests/helpers/check.h"
#include "tests/helpers/results.h"
#include "tests/model/advice.h"
#include "tests/model/blame.h"
#include "tests/model/disguise.h"
#include "tests/model/lifetimes.h"
#include "tests/model/reference.h"
#include "tests/model/store.h"

static bool same_for_one_thread_and_no_limit(const struct fp_trace *trace, const struct fp_analysis_options *options,
                                             const struct fp_result *result)
{
    struct fp_error err;
    struct fp_result alone;
    fp_set_workers(1);
    fp_set_memory_limit(UINT64_MAX);
    CHECK_OK(fp_analyze(trace, options, &alone, &err), err);
    bool same = same_races(result, &alone) && result->needs.count == alone.needs.count;
    fp_result_free(&alone);
    return same;
}

struct answer {
    struct verdicts verdicts;
    struct fp_report report; /* of the shards' draft reports, if advice is wanted */
    fp_races races;
    fp_faults faults;
    bool depends_on_threads;
};

static struct answer ask_analyzer(const struct fp_trace *trace, uint32_t shards, unsigned workers,
                                  uint64_t memory_limit, bool for_advice)
{
    struct answer answer = {0};
    for (struct fp_analysis_options options = {.shards = shards}; options.shard < shards; options.shard++) {
        struct fp_error err;
        struct fp_result result;
        fp_set_workers(workers);
        fp_set_memory_limit(memory_limit);
        CHECK_OK(fp_analyze(trace, &options, &result, &err), err);
        answer.depends_on_threads |=
            (workers > 1 || memory_limit != UINT64_MAX) && !same_for_one_thread_and_no_limit(trace, &options, &result);
        FP_EACH (race, result.races) {
            unsigned grade = GRADE(race->severity, race->kind);
            add_verdict(&answer.verdicts, race->accesses[0].site, race->accesses[1].site, grade, 1ULL << grade);
            FP_PUSH(answer.races) = *race;
        }
        FP_EACH (fault, result.faults)
            FP_PUSH(answer.faults) = *fault;
        struct fp_report draft;
        if (for_advice)
            CHECK_OK(fp_draft_report(trace, &options, &result, &(struct fp_filters){0}, &draft, &err) &&
                         fp_report_add(&answer.report, &draft, "case", &err),
                     err);
        fp_result_free(&result);
    }
    return answer;
}

static bool has_error(const struct verdicts *verdicts)
{
    FP_EACH (verdict, verdicts->pairs)
        if (verdict->grade < GRADE(FP_WARNING, 0))
            return true;
    return false;
}

static void print_grade(FILE *out, const char *whose, unsigned grade)
{
    if (grade == NO_RACE)
        fprintf(out, " the %s finds nothing;", whose);
    else
        fprintf(out, " the %s finds %s %s;", whose, fp_severity_names[grade / FP_KINDS],
                fp_kinds[grade % FP_KINDS].name);
}

static bool agree_on(struct verdict expected, unsigned found, FILE *complaints)
{
    bool agree = expected.possible >> found & 1 && found <= expected.certain;
    if (!agree && complaints) {
        fprintf(complaints, "  sites %d and %d:", (int)expected.sites[0], (int)expected.sites[1]);
        print_grade(complaints, "reference", expected.grade);
        print_grade(complaints, "analyzer", found);
        fputc('\n', complaints);
    }
    return agree;
}

/* A pair that was settled on a sample may have the kind of any of its conflicts of the same severity. */
static struct verdict allow_for_samples(struct verdict expected, const fp_races *races)
{
    FP_EACH (race, *races) {
        uint32_t a = race->accesses[0].site, b = race->accesses[1].site;
        if (race->partly_counted && FP_MIN(a, b) == expected.sites[0] && FP_MAX(a, b) == expected.sites[1])
            expected.certain = GRADE(expected.certain / FP_KINDS, FP_KINDS - 1);
    }
    return expected;
}

static bool compare(const struct verdicts *expected, const struct answer *answer, const struct trial *trial)
{
    const struct verdicts *found = &answer->verdicts;
    bool agree = true, exact = true, clean = true;
    FP_EACH (verdict, expected->pairs) {
        unsigned grade = verdict_on(found, verdict->sites).grade;
        agree &= agree_on(allow_for_samples(*verdict, &answer->races), grade, trial->complaints);
        exact &= grade == verdict->grade;
        clean &= verdict->grade == NO_RACE;
        trial->coverage->grades[verdict->grade]++;
    }
    FP_EACH (verdict, found->pairs) {
        struct verdict other = verdict_on(expected, verdict->sites);
        agree &= other.possible != 1ULL << NO_RACE || agree_on(other, verdict->grade, trial->complaints);
    }
    trial->coverage->clean += clean;
    trial->coverage->at_a_limit += agree && !exact;
    return agree;
}

static bool blames_rightly(const fp_races *races, const struct execution *execution, struct orders *orders,
                           FILE *complaints)
{
    bool all = true;
    FP_EACH (race, *races) {
        bool right = blame_is_right(race, execution, orders);
        if (!right && complaints)
            fprintf(complaints, "  sites %d and %d: the wrong sites are blamed\n", (int)race->accesses[0].site,
                    (int)race->accesses[1].site);
        all &= right;
    }
    return all;
}

static bool compare_faults(const fp_faults *faults, const struct execution *execution, const struct trial *trial)
{
    unsigned *expected = lifetime_faults(execution), *found = FP_NEW(found, execution->sites.count);
    FP_EACH (fault, *faults)
        found[fault->accesses[0].site] |= 1U << fault->kind & LIFETIME_FAULTS;
    bool agree = true;
    for (size_t site = 0; site < execution->sites.count; site++) {
        trial->coverage->faults |= expected[site];
        agree &= found[site] == expected[site];
        if (found[site] != expected[site] && trial->complaints)
            fprintf(trial->complaints, "  site %zu: the reference finds faults 0x%x; the analyzer 0x%x\n", site,
                    expected[site], found[site]);
    }
    free(expected);
    free(found);
    return agree;
}

static bool fails(const fp_races *races, const fp_faults *faults)
{
    bool any = false;
    FP_EACH (race, *races)
        any |= race->severity <= FP_WARNING;
    FP_EACH (fault, *faults)
        any |= fault->severity <= FP_WARNING;
    return any;
}

/* A trace may be cut anywhere, and what is left of a clean one must not be blamed for that. */
static bool prefixes_pass(const struct execution *execution, struct random *random, FILE *complaints)
{
    enum { PREFIXES = 4 };
    bool pass = true;
    for (int i = 0; pass && i < PREFIXES; i++) {
        struct execution prefix = *execution;
        prefix.lines.count = below(random, execution->lines.count);
        struct fp_trace *trace = store(&prefix, (struct storage){.packers = 1, .cut = true});
        struct fp_error err;
        struct fp_result result;
        CHECK_OK(fp_analyze(trace, &(struct fp_analysis_options){.no_advice = true}, &result, &err), err);
        pass = !fails(&result.races, &result.faults);
        if (!pass && complaints)
            fprintf(complaints, "  it is clean, but not if it is cut after %zu lines\n", prefix.lines.count);
        fp_result_free(&result);
        fp_trace_close(trace);
    }
    return pass;
}

/* The model infers from values what each read observed. To invent no race it must include all that really was. */
static bool admits_the_truth(const struct execution *execution, const struct steps *run, FILE *complaints)
{
    struct fp_map observed = {0};
    FP_EACH (link, run->links) {
        const struct step *write = &run->steps.at[link->from], *read = &run->steps.at[link->to];
        if (link->kind == OBSERVED)
            *fp_map_slot(&observed, (write->line - execution->lines.at) * 32 + write->thread.id % 32,
                         (read->line - execution->lines.at) * 32 + read->thread.id % 32) = 1;
    }
    bool all = true;
    FP_EACH (seen, execution->sightings)
        all &= fp_map_get(&observed, seen->write_line * 32 + seen->write_lane, seen->read_line * 32 + seen->read_lane);
    fp_map_free(&observed);
    if (!all && complaints)
        fputs("  a read observed a write that the model says it did not\n", complaints);
    return all;
}

static struct storage choose_storage(const struct plan *plan, struct random *random)
{
    struct storage storage = {.packers = chance(random, 15) ? 3 : 1, .random = {random->state * 31}};
    storage.flushes = chance(random, 15) ? 10 : 0;
    unsigned size = below(random, 400);
    storage.clones = size == 0 && plan->moves.count < 40 ? 2500 : size < 3 ? 70 : size < 30 ? 2 : 0;
    return storage;
}

static void save(const struct execution *execution, const struct fp_trace *trace, bool cloned, FILE *out)
{
    struct fp_error err;
    if (cloned)
        CHECK_OK(fp_jsonl_write(trace, out, &err), err);
    else
        print_execution(execution, trace, out);
}

bool try_plan(const struct plan *plan, const struct trial *trial)
{
    struct random random = {~trial->seed << 20};
    struct storage storage = choose_storage(plan, &random);
    unsigned shards = 1 + below(&random, 3), workers = chance(&random, 5) || storage.clones > 2 ? 3 : 1;
    /* So little that launches are read in pieces, and memory is checked a stripe at a time. */
    uint64_t memory_limit = chance(&random, 25) ? 1024U << below(&random, 4) : UINT64_MAX;
    struct execution original = simulate(plan), disguised = simulate(plan);
    disguise(&disguised, &random);
    struct fp_trace *trace = store(&disguised, storage);
    if (trial->trace)
        save(&disguised, trace, storage.clones, trial->trace);

    struct orders orders = orders_of(&original, ALL_LAUNCHES);
    struct verdicts expected = reference_verdicts(&original, &orders);
    struct answer found = ask_analyzer(trace, trace->launches.count > 1 ? shards : 1, workers, memory_limit,
                                       !has_error(&expected) || chance(&random, 30));
    bool agree = compare(&expected, &found, trial) && !found.depends_on_threads;
    agree &= admits_the_truth(&original, &orders.run, trial->complaints);
    agree &= blames_rightly(&found.races, &original, &orders, trial->complaints);
    agree &= compare_faults(&found.faults, &original, trial);
    agree &= fails(&found.races, &found.faults) || prefixes_pass(&original, &random, trial->complaints);
    if (found.depends_on_threads && trial->complaints)
        fputs("  the result depends on the number of threads or the memory limit\n", trial->complaints);
    trial->coverage->steps += orders.run.steps.count;
    struct fp_report *report = &found.report;
    if (report->inputs)
        fp_report_finish(report);
    if (agree && has_advice(report)) {
        trial->coverage->advised++;
        agree = advice_is_safe(report, &original, &orders, &expected, trial->complaints);
    }

    fp_report_free(report);
    free(expected.pairs.at);
    free(found.verdicts.pairs.at);
    free(found.races.at);
    free(found.faults.at);
    orders_free(&orders);
    fp_trace_close(trace);
    execution_free(&original);
    execution_free(&disguised);
    return agree;
}
