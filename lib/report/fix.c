#include "lib/report/fix.h"

#include "lib/report/terms.h"
#include "lib/text/safe.h"

struct side {
    const cJSON *access;
    const char *noun;
    char *place;
};

void fp_race_sides(const cJSON *race, const cJSON *sides[2])
{
    bool swap = fp_json_count(race, "earlier") == 1 && fp_second_place(race);
    sides[swap] = fp_first_place(race);
    sides[!swap] = fp_second_place(race);
}

static bool is_asynchronous(const cJSON *access)
{
    const char *op = fp_json_text(access, "op");
    return strstr(op, "_read") || strstr(op, "_write");
}

static bool is_atomic(const cJSON *access)
{
    return *fp_json_text(access, "scope") && !fp_json_is(access, "order", "volatile");
}

static bool writes(const cJSON *access)
{
    return fp_json_is(access, "access", "write");
}

const char *fp_access_noun(const cJSON *access)
{
    if (fp_json_is(access, "op", "atomic") || fp_json_is(access, "op", "reduce"))
        return "atomic";
    if (is_asynchronous(access))
        return writes(access) ? "asynchronous write" : "asynchronous read";
    if (fp_json_is(access, "order", "volatile"))
        return writes(access) ? "volatile write" : "volatile read";
    if (is_atomic(access))
        return writes(access) ? "atomic write" : "atomic read";
    return writes(access) ? "write" : "read";
}

static bool same_member(const struct side sides[2], const char *key)
{
    return cJSON_Compare(fp_json_get(sides[0].access, key), fp_json_get(sides[1].access, key), true);
}

static const char *between_whom(const struct side sides[2])
{
    if (!fp_json_get(sides[1].access, "launch"))
        return "a launch and a host copy";
    if (!same_member(sides, "launch"))
        return "two launches";
    if (!same_member(sides, "block"))
        return "two blocks";
    if (is_asynchronous(sides[0].access) || is_asynchronous(sides[1].access))
        return "a block and its asynchronous work";
    return same_member(sides, "warp") ? "two lanes of a warp" : "two warps of a block";
}

static void put_message(FILE *out, const cJSON *race, enum fp_kind kind, const struct side sides[2])
{
    const char *space = fp_json_text(race, "space"), *verb = kind == FP_KIND_UNDECIDED ? "may race" : "race";
    if (fp_json_flag(race, "same_instruction"))
        fprintf(out, "lanes of one store write %s to one address of %s memory",
                fp_severity_of(race) == FP_NOTE ? "values that may differ" : "different values", space);
    else if (kind == FP_KIND_STALE_READONLY)
        fputs("a read-only load may miss a write made in the same launch", out);
    else if (strcmp(sides[0].noun, sides[1].noun) == 0)
        fprintf(out, "two %ss %s on %s memory, between %s", sides[0].noun, verb, space, between_whom(sides));
    else
        fprintf(out, "%s and %s %s on %s memory, between %s", sides[0].noun, sides[1].noun, verb, space,
                between_whom(sides));
}

static void put_widening(FILE *out, const cJSON *blamed)
{
    FP_JSON_EACH (site, blamed) {
        char *place = fp_short_place_name(site);
        bool fence = fp_json_is(site, "op", "fence");
        enum fp_scope needs = fp_scope_of(fp_json_get(site, "needs"));
        fprintf(out, "%s the %s at %s from %s to %s scope", site == blamed->child ? "Widen" : ", and",
                fence                                          ? "fence"
                : strstr(fp_json_text(site, "op"), "mbarrier") ? "mbarrier operation"
                                                               : "atomic",
                place, fp_json_text(site, "scope"), fp_scope_names[needs]);
        if (fence)
            fprintf(out, " (%s)", fp_fence_call(needs));
        free(place);
    }
}

static bool is_fence(const cJSON *moment)
{
    return fp_json_is(moment, "op", "fence");
}

static bool is_flag_access(const cJSON *moment, const char *direction)
{
    return fp_json_is(moment, "op", direction) || fp_json_is(moment, "op", "atomic") ||
           (fp_json_is(moment, "op", "reduce") && strcmp(direction, "store") == 0);
}

/* Whether the warp ran a fence and then a strong write after the access. */
static bool was_released(const cJSON *access)
{
    bool fenced = false;
    FP_JSON_EACH (moment, fp_json_get(access, "after")) {
        if (is_flag_access(moment, "store"))
            return fenced || strstr(fp_json_text(moment, "opcode"), ".release");
        fenced |= is_fence(moment) && !fp_json_flag(moment, "other_lanes");
    }
    return false;
}

/* Whether the warp ran a strong read and then a fence before the access. */
static bool was_acquired(const cJSON *access)
{
    bool read = false, acquired = false;
    FP_JSON_EACH (moment, fp_json_get(access, "before")) {
        if (is_flag_access(moment, "load")) {
            read = true;
            acquired = strstr(fp_json_text(moment, "opcode"), ".acq");
        }
        acquired |= read && is_fence(moment) && !fp_json_flag(moment, "other_lanes");
    }
    return acquired;
}

/* Where the nearby steps do not show one side to be in place, both are named. */
static void put_missing_fence(FILE *out, const cJSON *race, const struct side sides[2])
{
    enum fp_scope scope = same_member(sides, "block") ? FP_SCOPE_CTA : FP_SCOPE_GPU;
    bool released = was_released(sides[0].access), acquired = was_acquired(sides[1].access);
    if (released && acquired && fp_severity_of(race) != FP_NOTE) {
        fprintf(out,
                "Both sides fence, so make the flag read before %s observe the flag write after %s, with no store "
                "to the flag in between and with fences of %s scope or wider",
                sides[1].place, sides[0].place, fp_scope_names[scope]);
        return;
    }
    bool only_acquire = fp_severity_of(race) == FP_NOTE || (released && !acquired);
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

static void put_kind_fix(FILE *out, const cJSON *race, enum fp_kind kind, const struct side sides[2])
{
    const cJSON *first = sides[0].access;
    switch (kind) {
    case FP_KIND_MISSING_PROXY_FENCE:
        put_pair(out, "Add fence.proxy.async after", "and ahead of the barrier before", sides, is_asynchronous(first));
        break;
    case FP_KIND_ASYNC_WAIT:
        if (is_asynchronous(first))
            put_pair(out, "Wait for", "to finish, then pass a barrier, before", sides, 0);
        else
            put_pair(out, "Wait for", "and pass a barrier, or start it only after a barrier that follows", sides, 1);
        break;
    case FP_KIND_CROSS_STREAM:
        fprintf(out, "Order streams %s and %s with cudaEventRecord and cudaStreamWaitEvent, or use one stream for both",
                fp_json_text(first, "stream"), fp_json_text(sides[1].access, "stream"));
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
        put_pair(out, "Make", "atomic, or order it with", sides, is_atomic(first));
        break;
    case FP_KIND_STALE_READONLY:
        put_pair(out, "Drop __ldg or const __restrict__ from", "so that it sees", sides, writes(first));
        break;
    case FP_KIND_UNSYNCHRONIZED:
        put_pair(out,
                 fp_json_is(race, "space", "shared") ? "Put a cluster barrier between"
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

static void put_fix(FILE *out, const cJSON *race, enum fp_kind kind, const struct side sides[2])
{
    const cJSON *blamed = fp_json_get(race, "blamed");
    bool among_threads =
        kind == FP_KIND_MISSING_BARRIER || kind == FP_KIND_MISSING_SYNCWARP || kind == FP_KIND_UNSYNCHRONIZED;
    if (fp_json_first(blamed))
        put_widening(out, blamed);
    else if (fp_json_flag(race, "same_instruction"))
        fprintf(out, "Let one lane do the write at %s, give each lane its own address, or use an atomic",
                sides[0].place);
    else
        put_kind_fix(out, race, kind, sides);
    /* No barrier can stand between a line and itself, unless it is in a loop or has two steps. */
    if (among_threads && !fp_json_flag(race, "same_instruction") && strcmp(sides[0].place, sides[1].place) == 0)
        fputs("; if threads are meant to update that address at once, use an atomic", out);
    fputc('.', out);
}

void fp_word_race(cJSON *race)
{
    const cJSON *accesses[2];
    fp_race_sides(race, accesses);
    struct side sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = (struct side){accesses[i], fp_access_noun(accesses[i]), fp_short_place_name(accesses[i])};
    enum fp_kind kind = fp_term_index(fp_kinds, FP_KINDS, fp_json_text(race, "kind"));
    struct fp_builder message, fix;
    put_message(fp_builder_open(&message), race, kind, sides);
    put_fix(fp_builder_open(&fix), race, kind, sides);
    fp_json_set(race, "message", fp_json_string(fp_builder_close(&message)));
    fp_json_set(race, "fix", fp_json_string(fp_builder_close(&fix)));
    free(message.text);
    free(fix.text);
    free(sides[0].place);
    free(sides[1].place);
}
