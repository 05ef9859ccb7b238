#include "lib/report/fix.h"

#include "lib/text/safe.h"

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

static const char *between_whom(const struct side sides[2])
{
    const struct fp_execution *first = sides[0].access, *second = sides[1].access;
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

static void put_message(FILE *out, const struct fp_finding *race, const struct side sides[2])
{
    const char *space = fp_space_names[race->target.space];
    const char *verb = race->kind == FP_KIND_UNDECIDED ? "may race" : "race";
    if (race->same_instruction)
        fprintf(out, "lanes of one store write %s to one address of %s memory",
                race->severity == FP_NOTE ? "values that may differ" : "different values", space);
    else if (race->kind == FP_KIND_STALE_READONLY)
        fputs("a read-only load may miss a write made in the same launch", out);
    else if (strcmp(sides[0].noun, sides[1].noun) == 0)
        fprintf(out, "two %ss %s on %s memory, between %s", sides[0].noun, verb, space, between_whom(sides));
    else
        fprintf(out, "%s and %s %s on %s memory, between %s", sides[0].noun, sides[1].noun, verb, space,
                between_whom(sides));
}

static void put_widening(FILE *out, const struct fp_finding *race)
{
    FP_EACH (blamed, race->blamed) {
        const struct fp_site *site = &blamed->instruction->site;
        char *place = fp_short_place_name(blamed->instruction);
        const char *noun = site->traits & FP_ON_MBARRIER ? "mbarrier operation" : "atomic";
        fprintf(out, "%s the %s at %s from %s to %s scope", blamed == race->blamed.at ? "Widen" : ", and",
                site->op == FP_OP_FENCE ? "fence" : noun, place, fp_scope_word(site->scope),
                fp_scope_names[blamed->needs]);
        if (site->op == FP_OP_FENCE)
            fprintf(out, " (%s)", fp_fence_call(blamed->needs));
        free(place);
    }
}

static bool is_own_fence(const struct fp_nearby_sync *sync)
{
    return sync->instruction->site.op == FP_OP_FENCE && !sync->other_lanes;
}

/* `direction` is FP_READS or FP_WRITES. */
static bool is_flag_access(const struct fp_site *site, unsigned direction)
{
    return site->traits & FP_STRONG && site->traits & direction;
}

/* Whether the warp ran a fence and then a strong write after the access. */
static bool was_released(const struct fp_execution *access)
{
    bool fenced = false;
    FP_EACH (sync, access->after) {
        if (is_flag_access(&sync->instruction->site, FP_WRITES))
            return fenced || sync->instruction->site.traits & FP_RELEASES;
        fenced |= is_own_fence(sync);
    }
    return false;
}

/* Whether the warp ran a strong read and then a fence before the access. */
static bool was_acquired(const struct fp_execution *access)
{
    bool read = false, acquired = false;
    FP_EACH (sync, access->before) {
        if (is_flag_access(&sync->instruction->site, FP_READS)) {
            read = true;
            acquired = sync->instruction->site.traits & FP_ACQUIRES;
        }
        acquired |= read && is_own_fence(sync);
    }
    return acquired;
}

/* Where the nearby steps do not show one side to be in place, both are named. */
static void put_missing_fence(FILE *out, const struct fp_finding *race, const struct side sides[2])
{
    enum fp_scope scope = in_one_block(sides) ? FP_SCOPE_CTA : FP_SCOPE_GPU;
    bool released = was_released(sides[0].access), acquired = was_acquired(sides[1].access);
    if (released && acquired && race->severity != FP_NOTE) {
        fprintf(out,
                "Both sides fence, so make the flag read before %s observe the flag write after %s, with no store "
                "to the flag in between and with fences of %s scope or wider",
                sides[1].place, sides[0].place, fp_scope_names[scope]);
        return;
    }
    bool only_acquire = race->severity == FP_NOTE || (released && !acquired);
    bool only_release = !only_acquire && acquired && !released;
    fprintf(out, "%s %s", only_acquire || only_release ? "Add" : "Put", fp_fence_call(scope));
    if (!only_acquire)
        fprintf(out, " between the %s at %s and the flag write after it", sides[0].noun, sides[0].place);
    if (!only_release)
        fprintf(out, "%s between the flag read and the %s at %s", only_acquire ? "" : ", and", sides[1].noun,
                sides[1].place);
    if (!only_acquire && !only_release)
        fputs(", wherever it is missing", out);
}

/* `first` picks the side that is named first. */
static void put_pair(FILE *out, const char *lead, const char *link, const struct side sides[2], bool first)
{
    fprintf(out, "%s the %s at %s %s the %s at %s", lead, sides[first].noun, sides[first].place, link,
            sides[!first].noun, sides[!first].place);
}

static void put_kind_fix(FILE *out, const struct fp_finding *race, const struct side sides[2])
{
    const struct fp_execution *first = sides[0].access;
    switch (race->kind) {
    case FP_KIND_MISSING_PROXY_FENCE:
        put_pair(out, "Add fence.proxy.async after", "and ahead of the barrier before", sides,
                 fp_is_asynchronous(first));
        break;
    case FP_KIND_ASYNC_WAIT:
        if (fp_is_asynchronous(first))
            put_pair(out, "Wait for", "to finish, then pass a barrier, before", sides, 0);
        else
            put_pair(out, "Wait for", "and pass a barrier, or start it only after a barrier that follows", sides, 1);
        break;
    case FP_KIND_CROSS_STREAM:
        fprintf(out,
                "Order streams %" PRIu64 " and %" PRIu64
                " with cudaEventRecord and cudaStreamWaitEvent, or use one stream for both",
                first->stream, sides[1].access->stream);
        break;
    case FP_KIND_LOCK_DISCIPLINE:
        put_pair(out, "Hold one lock, with a fence after taking it and before releasing it, around both", "and", sides,
                 0);
        break;
    case FP_KIND_MISSING_BARRIER:
        put_pair(out, "Put __syncthreads() after", "and before", sides, 0);
        break;
    case FP_KIND_MISSING_SYNCWARP:
        put_pair(out, "Put __syncwarp() after", "and before", sides, 0);
        break;
    case FP_KIND_MISSING_FENCE:
        put_missing_fence(out, race, sides);
        break;
    case FP_KIND_MIXED_ATOMIC:
        put_pair(out, "Make", "atomic, or order it with", sides, fp_is_atomic(first));
        break;
    case FP_KIND_STALE_READONLY:
        put_pair(out, "Drop __ldg or const __restrict__ from", "so that it sees", sides, first->writes);
        break;
    case FP_KIND_UNSYNCHRONIZED:
        put_pair(out,
                 race->target.space == FP_SPACE_SHARED ? "Put a cluster barrier between"
                                                       : "Split the kernel, or put a grid barrier, between",
                 "and", sides, 0);
        break;
    case FP_KIND_UNDECIDED:
        put_pair(out, "Check by reading the code, since the trace lacks what could order them, that", "is ordered with",
                 sides, 0);
        break;
    default:
        put_pair(out, "Widen the fences and atomics that order", "and", sides, 0);
    }
}

static void put_fix(FILE *out, const struct fp_finding *race, const struct side sides[2])
{
    bool among_threads = race->kind == FP_KIND_MISSING_BARRIER || race->kind == FP_KIND_MISSING_SYNCWARP ||
                         race->kind == FP_KIND_UNSYNCHRONIZED;
    if (race->blamed.count)
        put_widening(out, race);
    else if (race->same_instruction)
        fprintf(out, "Let one lane do the write at %s, give each lane its own address, or use an atomic",
                sides[0].place);
    else
        put_kind_fix(out, race, sides);
    /* No barrier can stand between a line and itself, unless it is in a loop or has two steps. */
    if (among_threads && !race->same_instruction && strcmp(sides[0].place, sides[1].place) == 0)
        fputs("; if threads are meant to update that address at once, use an atomic", out);
    fputc('.', out);
}

void fp_word_race(struct fp_store *store, struct fp_finding *race)
{
    struct side sides[2];
    for (int i = 0; i < 2; i++) {
        const struct fp_execution *access = fp_told_access(race, i);
        sides[i] = (struct side){access, fp_access_noun(access), fp_short_access_place(access)};
    }
    struct fp_builder words;
    FILE *out = fp_builder_open(&words);
    put_message(out, race, sides);
    fputc(0, out);
    put_fix(out, race, sides);
    race->message = fp_store_text(store, fp_builder_close(&words));
    race->fix = fp_store_unique_text(store, strchr(words.text, 0) + 1);
    free(words.text);
    free(sides[0].place);
    free(sides[1].place);
}
