#include "lib/report/terms.h"

#include "lib/support/assert.h"

const char *const fp_severity_names[FP_SEVERITIES] = {"error", "warning", "note"};
const char *const fp_category_names[FP_CATEGORIES] = {NULL, "race", "fault", "advice"};
const char *const fp_verdict_names[FP_VERDICTS] = {"clean", "failed", "incomplete"};

#define FAULT(kind) [FP_KIND_FIRST_FAULT + FP_FAULT_##kind]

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
    [FP_KIND_WEAKEN_ORDER] = {"weaken-order", "A fence or an atomic has a stronger order than it needs"},
    FAULT(OUT_OF_BOUNDS) = {"out-of-bounds", "An access lies outside its allocation or its block's shared memory"},
    FAULT(USE_AFTER_FREE) = {"use-after-free", "An access is not ordered before the free of its allocation"},
    FAULT(MISALIGNED) = {"misaligned", "An access's address is not a multiple of its size"},
    FAULT(BLOCK_NOT_STARTED) = {"block-not-started", "An access reaches a block that may not have started"},
    FAULT(BLOCK_EXITED) = {"block-exited", "An access reaches a block that may have exited"},
    FAULT(COPY_OUTLIVES_BLOCK) = {"copy-outlives-block", "A block may exit while a copy uses its shared memory"},
    FAULT(MASK_OMITS_CALLER) = {"mask-omits-caller", "A warp barrier or shuffle has a mask that leaves out its caller"},
    FAULT(DIVERGENT_BARRIER) = {"divergent-barrier", "Threads meet at a block barrier through different instructions"},
    FAULT(UNINITIALIZED_SHARED) = {"uninitialized-shared", "A thread reads shared memory that nothing has written"},
    [FP_KIND_UNKNOWN] = {"unknown", "This build does not know the finding's kind"},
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
    [FP_DOUBT_ERROR] = {"error", "a kernel that runs it has a data race or a fault"},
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
    [FP_DOUBT_OUT_OF_MEMORY] = {"out-of-memory", "a launch was too large to check"},
    [FP_DOUBT_RESTRICTED] = {"restricted", "it is a fence that orders one kind of operation only"},
    [FP_DOUBT_IDLE_COPY] = {"idle-copy", "the line has a copy, in another function or call path, that never ran"},
    [FP_DOUBT_UNSEEN_CALLER] = {"unseen-caller", "a launch that was not fully checked may call its function"},
    [FP_DOUBT_NO_LINES] = {"no-lines", "without -lineinfo, other copies of its source line cannot be told apart"},
    [FP_DOUBT_UNDECIDED] = {"undecided", "the trace cannot show whether some conflicts are ordered"},
    [FP_DOUBT_NO_KERNEL] = {"no-kernel", "no kernel launch was checked"},
    [FP_DOUBT_NO_MATCH] = {"no-match", "a filter matches no launch"},
    [FP_DOUBT_NO_EVIDENCE] = {"no-evidence", "a report lacks the evidence from which advice is chosen"},
    [FP_DOUBT_PROGRAM_FAILED] = {"program-failed", "the program failed"},
};

const struct fp_term fp_bases[FP_BASES] = {
    [FP_BASIS_THIS_RUN] =
        {"this-run", "The conflicts of these runs keep their order, but another schedule or input may need more."},
    [FP_BASIS_PLAIN_READER] = {"plain-reader",
                               "Other blocks reach this data only by volatile or atomic accesses. PTX does not "
                               "promise that those see it without the wider scope."},
    [FP_BASIS_ORDER_FREE] = {"order-free",
                             "No address written around it is touched from outside that scope. The trace has no values "
                             "and no order between warps, so the full rules could not be applied."},
};

_Static_assert(FP_FINDING_KINDS <= 64 && FP_DOUBTS <= 64, "each needs a bit of an fp_term_set");

unsigned fp_take_first_term(fp_term_set *set, const struct fp_term *terms)
{
    FP_ASSERT(*set);
    unsigned first = (unsigned)__builtin_ctzll(*set);
    for (fp_term_set rest = *set & (*set - 1); rest; rest &= rest - 1)
        if (strcmp(terms[__builtin_ctzll(rest)].name, terms[first].name) < 0)
            first = (unsigned)__builtin_ctzll(rest);
    *set &= ~FP_TERM(first);
    return first;
}

bool fp_severity_reaches(enum fp_severity severity, enum fp_severity threshold)
{
    return threshold != FP_SEVERITIES && severity <= threshold;
}

const char *fp_scope_word(enum fp_scope scope)
{
    return scope ? fp_scope_names[scope] : "no";
}

const char *fp_space_word(enum fp_space space)
{
    return space ? fp_space_names[space] : "no";
}

const char *fp_fence_call(enum fp_scope scope)
{
    static const char *const calls[FP_SCOPES] = {"no fence", "__threadfence_block()", "fence.sc.cluster",
                                                 "__threadfence()", "__threadfence_system()"};
    return calls[scope];
}
