#include "tests/model/trial.h"

#include "lib/describe/draft.h"
#include "lib/report/report.h"
#include "tests/helpers/check.h"
#include "tests/model/advice.h"
#include "tests/model/disguise.h"
#include "tests/model/reference.h"
#include "tests/model/store.h"
#include "tracefmt/support/parallel.h"

/* `merger`, unless NULL, gets each shard's draft report. */
static struct verdicts analyzer_verdicts(const struct fp_trace *trace, struct random *random, struct fp_merger *merger)
{
    struct verdicts verdicts = {0};
    struct fp_analysis_options options = {.shards = trace->launches.count > 1 ? 1 + below(random, 3) : 1};
    fp_set_workers(chance(random, 5) ? 3 : 1);
    for (; options.shard < options.shards; options.shard++) {
        struct fp_error err;
        struct fp_result result;
        CHECK_OK(fp_analyze(trace, &options, &result, &err), err);
        FP_EACH (race, result.races) {
            unsigned grade = GRADE(race->severity, race->kind);
            add_verdict(&verdicts, race->accesses[0].site, race->accesses[1].site, grade, 1ULL << grade);
        }
        cJSON *draft;
        if (merger)
            CHECK_OK(fp_draft_report(trace, &options, &result, &(struct fp_filters){0}, &draft, &err) &&
                         fp_merger_add(merger, draft, "case", &err),
                     err);
        fp_result_free(&result);
    }
    fp_set_workers(1);
    return verdicts;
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

static bool compare(const struct verdicts *expected, const struct verdicts *found, const struct trial *trial)
{
    bool agree = true, exact = true, clean = true;
    FP_EACH (verdict, expected->pairs) {
        unsigned grade = verdict_on(found, verdict->sites).grade;
        agree &= agree_on(*verdict, grade, trial->complaints);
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

bool try_plan(const struct plan *plan, const struct trial *trial)
{
    struct random random = {~trial->seed << 20};
    struct storage storage = {.packers = chance(&random, 15) ? 3 : 1, .random = {trial->seed}};
    storage.flushes = chance(&random, 15) ? 10 : 0;
    struct execution original = simulate(plan), disguised = simulate(plan);
    disguise(&disguised, &random);
    struct fp_trace *trace = store(&disguised, storage);
    if (trial->trace)
        print_execution(&disguised, trace, trial->trace);

    struct orders orders = orders_of(&original, ALL_LAUNCHES);
    struct fp_merger merger = {0};
    struct verdicts expected = reference_verdicts(&original, &orders);
    struct verdicts found = analyzer_verdicts(trace, &random, has_error(&expected) ? NULL : &merger);
    bool agree = compare(&expected, &found, trial);
    trial->coverage->steps += orders.run.steps.count;
    cJSON *report = merger.inputs ? fp_merger_finish(&merger) : NULL;
    if (agree && has_advice(report)) {
        trial->coverage->advised++;
        agree = advice_is_safe(report, &original, &orders, &expected, trial->complaints);
    }

    cJSON_Delete(report);
    free(expected.pairs.at);
    free(found.pairs.at);
    orders_free(&orders);
    fp_trace_close(trace);
    execution_free(&original);
    execution_free(&disguised);
    return agree;
}
