#include "lib/report/terms.h"

#include <inttypes.h>

const char *const fp_severity_names[FP_SEVERITIES] = {"error", "warning", "note"};

const struct fp_term fp_kinds[FP_FINDING_KINDS] = {
    [FP_KIND_MISSING_PROXY_FENCE] = {"missing-proxy-fence", "A write and an asynchronous operation lack a proxy fence"},
    [FP_KIND_ASYNC_WAIT] = {"async-wait", "Memory is used while an asynchronous copy may be using it"},
    [FP_KIND_ATOMIC_SCOPE] = {"atomic-scope", "An atomic's scope does not include the other thread"},
    [FP_KIND_CROSS_STREAM] = {"cross-stream", "Nothing orders work in two streams that touches the same memory"},
    [FP_KIND_FENCE_SCOPE] = {"fence-scope", "A fence's scope does not include the other thread"},
    [FP_KIND_LOCK_DISCIPLINE] = {"lock-discipline", "No one lock guards both accesses"},
    [FP_KIND_MISSING_BARRIER] = {"missing-barrier", "No barrier separates accesses by two warps of a block"},
    [FP_KIND_MISSING_FENCE] = {"missing-fence", "A flag hands data over without a fence on each side"},
    [FP_KIND_MISSING_SYNCWARP] = {"missing-syncwarp", "Nothing orders accesses by two lanes of a warp"},
    [FP_KIND_MIXED_ATOMIC] = {"mixed-atomic", "An atomic races with an access that is not atomic"},
    [FP_KIND_STALE_READONLY] = {"stale-readonly", "A read-only load reads memory that its launch writes"},
    [FP_KIND_UNSYNCHRONIZED] = {"unsynchronized", "Nothing orders accesses by two blocks"},
    [FP_KIND_UNDECIDED] = {"undecided", "The trace cannot show whether two accesses are ordered"},
    [FP_KIND_REMOVE_FENCE] = {"remove-fence", "A fence orders nothing that is not ordered without it"},
    [FP_KIND_NARROW_SCOPE] = {"narrow-scope", "A fence or an atomic has a wider scope than it needs"},
};

const struct fp_term fp_reasons[FP_REASONS] = {
    [FP_REASON_RELEASE] = {"release", "it releases earlier accesses to whoever observes a later strong write"},
    [FP_REASON_ACQUIRE] = {"acquire", "it acquires, for later accesses, what a strong read observes"},
    [FP_REASON_STORE_BUFFERING] = {"store-buffering", "it separates strong accesses to two shared addresses"},
    [FP_REASON_ATOMIC] = {"atomic", "its address is shared at that scope; one that no other thread met counts as gpu"},
    [FP_REASON_HOST_MEMORY] = {"host-memory", "its launch touches host, managed or peer memory"},
    [FP_REASON_OTHER_STREAM] = {"other-stream", "its launch shares a strong address with one that may run beside it"},
};

const struct fp_term fp_doubts[FP_DOUBTS] = {
    [FP_DOUBT_ERROR] = {"error", "a kernel that runs it has a data race"},
    [FP_DOUBT_UNORDERED] = {"unordered", "the trace has no values and no order between warps"},
    [FP_DOUBT_CUT_SHORT] = {"cut-short", "the recording did not reach the program's end"},
    [FP_DOUBT_DIED] = {"died", "a launch died"},
    [FP_DOUBT_UNFINISHED] = {"unfinished", "a launch has no end in the trace"},
    [FP_DOUBT_UNTRACED] = {"untraced", "a launch could not be traced"},
    [FP_DOUBT_SAMPLED] = {"sampled", "a launch was sampled"},
    [FP_DOUBT_GAP] = {"gap", "the trace has a gap"},
    [FP_DOUBT_UNSUPPORTED] = {"unsupported", "an instruction ran whose effect the trace does not show"},
    [FP_DOUBT_LEFT_OUT] = {"left-out", "some launches were left out"},
    [FP_DOUBT_MISSING_SHARDS] = {"missing-shards", "some shards have not been merged in"},
    [FP_DOUBT_RESTRICTED] = {"restricted", "it is a fence that orders one kind of operation only"},
    [FP_DOUBT_IDLE_COPY] = {"idle-copy", "the line has a copy, in another function or call path, that never ran"},
    [FP_DOUBT_UNSEEN_CALLER] = {"unseen-caller", "a launch that was not fully checked may call its function"},
    [FP_DOUBT_NO_LINES] = {"no-lines", "without -lineinfo, other copies of its source line cannot be told apart"},
};

unsigned fp_term_index(const struct fp_term *terms, unsigned count, const char *name)
{
    unsigned index = 0;
    while (index < count && strcmp(terms[index].name, name) != 0)
        index++;
    return index;
}

const char *fp_term_meaning(const struct fp_term *terms, unsigned count, const char *name)
{
    unsigned index = fp_term_index(terms, count, name);
    return index < count ? terms[index].meaning : name;
}

cJSON *fp_doubt_names(unsigned doubts)
{
    cJSON *names = cJSON_CreateArray();
    for (unsigned doubt = 0; doubt < FP_DOUBTS; doubt++)
        if (doubts & 1U << doubt)
            fp_json_append(names, fp_json_string(fp_doubts[doubt].name));
    return names;
}

enum fp_severity fp_severity_of(const cJSON *finding)
{
    const char *name = fp_json_text(finding, "severity");
    enum fp_severity severity = FP_ERROR;
    while (severity < FP_SEVERITIES && strcmp(fp_severity_names[severity], name) != 0)
        severity++;
    return severity;
}

enum fp_scope fp_scope_of(const cJSON *value)
{
    if (cJSON_IsNull(value))
        return FP_SCOPE_NONE;
    enum fp_scope scope = FP_SCOPE_CTA;
    while (scope < FP_SCOPE_SYS && strcmp(fp_scope_names[scope], fp_json_as_text(value)) != 0)
        scope++;
    return scope;
}

const char *fp_fence_call(enum fp_scope scope)
{
    static const char *const calls[FP_SCOPES] = {"no fence", "__threadfence_block()", "fence.sc.cluster",
                                                 "__threadfence()", "__threadfence_system()"};
    return calls[scope];
}

bool fp_is_advice(const cJSON *finding)
{
    return fp_json_is(finding, "category", "advice");
}

const cJSON *fp_first_place(const cJSON *item)
{
    const cJSON *accesses = fp_json_get(item, "accesses");
    return accesses ? accesses->child : fp_json_get(item, "site");
}

const cJSON *fp_second_place(const cJSON *item)
{
    const cJSON *first = fp_json_first(fp_json_get(item, "accesses"));
    return first ? first->next : NULL;
}

static char *place_name(const cJSON *place, const char *file)
{
    if (cJSON_IsNumber(fp_json_get(place, "line")))
        return fp_format("%s:%" PRIu64, file, fp_json_count(place, "line"));
    if (fp_json_get(place, "function"))
        return fp_format("%s#%" PRIu64, fp_json_text(place, "function"), fp_json_count(place, "instruction"));
    return fp_copy_string("host copy");
}

char *fp_place_name(const cJSON *place)
{
    return place_name(place, fp_json_text(place, "file"));
}

char *fp_short_place_name(const cJSON *place)
{
    return place_name(place, fp_base_name(fp_json_text(place, "file")));
}

const char *fp_base_name(const char *path)
{
    const char *base = strchr(path, 0);
    while (base > path && base[-1] != '/' && base[-1] != '\\')
        base--;
    return base;
}
