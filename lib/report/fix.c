#include "lib/report/fix.h"

#include "lib/text/safe.h"

#include <ctype.h>
#include <inttypes.h>

struct side {
    const struct fp_execution *access;
    const char *noun;
    char *place;
};

static bool in_one_block(const struct side sides[2])
{
    return memcmp(sides[0].access->block, sides[1].access->block, sizeof sides[0].access->block) == 0;
}

static const char *between_whom(const struct side sides[2], const struct fp_race_setting *setting)
{
    const struct fp_execution *first = sides[0].access, *second = sides[1].access;
    if (setting->in_graph && (second->instruction->host || first->launch != second->launch))
        return "two nodes of a graph";
    if (second->instruction->host)
        return first->instruction->host ? "two host copies" : "a launch and a host copy";
    if (first->launch != second->launch)
        return "two launches";
    if (!in_one_block(sides))
        return "two blocks";
    if (fp_is_asynchronous(first) || fp_is_asynchronous(second))
        return "a block and its asynchronous work";
    return first->warp == second->warp ? "two lanes of a warp" : "two warps of a block";
}

static void put_message(FILE *out, const struct fp_finding *race, const struct side sides[2],
                        const struct fp_race_setting *setting)
{
    const char *space = fp_space_names[race->target.space];
    const char *verb = race->kind == FP_KIND_UNDECIDED ? "may race" : "race";
    if (race->same_instruction && fp_is_asynchronous(sides[0].access))
        fprintf(out, "lanes of one instruction start copies to the same bytes of %s memory", space);
    else if (race->same_instruction)
        fprintf(out, "lanes of one store write %s to one address of %s memory",
                race->severity == FP_NOTE ? "values that may differ" : "different values", space);
    else if (race->kind == FP_KIND_STALE_READONLY)
        fputs("a read-only load may miss a write made in the same launch", out);
    else if (strcmp(sides[0].noun, sides[1].noun) == 0)
        fprintf(out, "two %ss %s on %s memory, between %s", sides[0].noun, verb, space, between_whom(sides, setting));
    else
        fprintf(out, "%s and %s %s on %s memory, between %s", sides[0].noun, sides[1].noun, verb, space,
                between_whom(sides, setting));
    if (race->same_value)
        fputs("; both store the same value", out);
}

static void put_cure(FILE *out, const struct fp_cure *cure)
{
    static const char *const extents[FP_REPLAYED_KINDS] = {"", "some blocks of the launch", "the launch", "the trace"};
    FP_EACH (edit, cure->edits) {
        if (edit == cure->edits.at)
            fprintf(out, "%c%s", toupper((unsigned char)*edit->text), edit->text + 1);
        else
            fprintf(out, "; %s%s", edit + 1 == cure->edits.at + cure->edits.count ? "and " : "", edit->text);
    }
    fprintf(out, ". Checked by replaying %s with %s", extents[cure->checked],
            cure->edits.count > 1 ? "these edits" : "this edit");
}

/* Whether the thread's warp ran a flag access, or an mbarrier operation, among these. */
static bool has_flag(const fp_nearby_syncs *syncs, unsigned direction)
{
    FP_EACH (sync, *syncs) {
        const struct fp_site *site = &sync->instruction->site;
        if ((site->traits & FP_STRONG && site->traits & direction) || site->traits & FP_ON_MBARRIER)
            return true;
    }
    return false;
}

static void put_pair(FILE *out, const char *lead, const char *link, const struct side sides[2], bool first)
{
    fprintf(out, "%s the %s at %s %s", lead, sides[first].noun, sides[first].place, link);
    if (strcmp(sides[0].place, sides[1].place) == 0 && strcmp(sides[0].noun, sides[1].noun) == 0)
        fputs(" the same by another thread", out);
    else
        fprintf(out, " the %s at %s", sides[!first].noun, sides[!first].place);
}

static void put_unsynchronized(FILE *out, const struct side sides[2], const struct fp_race_setting *setting)
{
    put_pair(out, "Nothing orders", "with", sides, 0);
    if (!in_one_block(sides))
        fputs(". They run in different blocks, which __syncthreads() and __syncwarp() do not reach", out);
    else if (setting->different_threads)
        fputs(". No thread runs both lines, so the threads have different roles, and a barrier on either side would "
              "not be reached by all",
              out);
    if (!sides[0].access->has_context || !sides[1].access->has_context)
        return;
    /* Which of the two should come first is the program's to say, so this must hold both ways round. */
    if (!(has_flag(&sides[0].access->after, FP_WRITES) && has_flag(&sides[1].access->before, FP_READS)) &&
        !(has_flag(&sides[1].access->after, FP_WRITES) && has_flag(&sides[0].access->before, FP_READS)))
        fputs(". Neither thread sets a flag after its access for which the other waits before its own", out);
}

static void put_missing_order(FILE *out, const struct fp_finding *race, const struct side sides[2],
                              const struct fp_race_setting *setting)
{
    const struct fp_execution *first = sides[0].access;
    switch (race->kind) {
    case FP_KIND_MISSING_PROXY_FENCE:
        put_pair(out, "No proxy fence lies on the path from", "to", sides, fp_is_asynchronous(first));
        break;
    case FP_KIND_ASYNC_WAIT:
        put_pair(out, "No wait or barrier keeps", "from running at the same time as", sides,
                 !fp_is_asynchronous(first));
        break;
    case FP_KIND_CROSS_STREAM:
        if (setting->in_graph)
            fputs("No path of the graph's edges leads from one of the two nodes to the other", out);
        else
            fprintf(out,
                    "No event and no wait by the host orders the work in stream %" PRIu64
                    " with that in stream %" PRIu64,
                    first->stream, sides[1].access->stream);
        break;
    case FP_KIND_LOCK_DISCIPLINE:
        put_pair(out, "No one lock, with enough scope at both of its ends, is held at both", "and", sides, 0);
        break;
    case FP_KIND_MISSING_FENCE:
        put_pair(out, "Flags lead from", "to", sides, 0);
        fputs(", but some write of a flag on the way does not release, or some read does not acquire", out);
        break;
    case FP_KIND_ATOMIC_SCOPE:
    case FP_KIND_FENCE_SCOPE:
        put_pair(out, "The scopes that should order", "with", sides, 0);
        fputs(" do not include both threads", out);
        break;
    case FP_KIND_STALE_READONLY:
        put_pair(out, "A read-only cache serves", "and need not show", sides, first->writes);
        break;
    default:
        put_unsynchronized(out, sides, setting);
    }
}

static bool is_on_live_mbarrier(const struct fp_finding *race, const struct side sides[2])
{
    enum fp_op ops[] = {sides[0].access->instruction->site.op, sides[1].access->instruction->site.op};
    return race->kind == FP_KIND_MIXED_ATOMIC && (ops[0] == FP_OP_MBARRIER_INIT || ops[1] == FP_OP_MBARRIER_INIT);
}

/* Without a checked cure it says what is missing, and prescribes nothing. */
static void put_fix(FILE *out, const struct fp_finding *race, const struct side sides[2],
                    const struct fp_race_setting *setting)
{
    if (race->cure) {
        put_cure(out, race->cure);
    } else if (race->kind == FP_KIND_UNDECIDED) {
        put_pair(out, "The trace lacks what could order", "with", sides, 0);
        fputs(", so only the code can tell", out);
    } else if (race->same_instruction) {
        fprintf(out, "The lanes run %s together, so no barrier or fence can order them, and %s", sides[0].place,
                fp_is_asynchronous(sides[0].access)
                    ? "each of them starts the whole copy, where one lane is usually elected to"
                    : "any one's value may stay");
    } else {
        if (is_on_live_mbarrier(race, sides))
            fputs("An mbarrier's bytes are no ordinary memory from its initialization until mbarrier.inval", out);
        else
            put_missing_order(out, race, sides, setting);
        fputs(setting->searched ? ". No added or strengthened barrier, fence or wait was found to cure it"
                                : ". No fix was checked, as that would take too long a replay",
              out);
    }
    fputc('.', out);
    if (setting->staged_copy)
        fputs(" The copy's call looks synchronous, but may return before its bytes land.", out);
}

void fp_word_race(struct fp_store *store, struct fp_finding *race, const struct fp_race_setting *setting)
{
    struct side sides[2];
    for (int i = 0; i < 2; i++) {
        const struct fp_execution *access = fp_told_access(race, i);
        sides[i] = (struct side){access, fp_access_noun(access), fp_short_access_place(access)};
    }
    /* Two lines of one helper are told apart by their own numbers. */
    bool one_caller = strcmp(sides[0].place, sides[1].place) == 0;
    for (int i = 0; one_caller && i < 2; i++) {
        free(sides[i].place);
        sides[i].place = fp_short_place_name(sides[i].access->instruction);
    }
    struct fp_builder words;
    FILE *out = fp_builder_open(&words);
    put_message(out, race, sides, setting);
    fputc(0, out);
    put_fix(out, race, sides, setting);
    race->message = fp_store_text(store, fp_builder_close(&words));
    race->fix = fp_store_unique_text(store, strchr(words.text, 0) + 1);
    free(words.text);
    free(sides[0].place);
    free(sides[1].place);
}
