#include "lib/report/json/members.h"

/* A name from a later release is read in the safe way: as the widest scope, or as a gap in the evidence. */
static void code_scope(const struct fp_codec *codec, const char *key, enum fp_scope *scope)
{
    FP_CODE_NAME(codec, key, scope, fp_scope_names, FP_SCOPE_SYS);
}

static void code_need(const struct fp_codec *codec, void *item)
{
    struct fp_scope_need *need = item;
    code_scope(codec, "scope", &need->scope);
    FP_CODE_NAME(codec, "order", &need->order, fp_order_names, FP_ORDER_SC);
    FP_CODE_NAME(codec, "reason", &need->reason, fp_reasons, FP_REASON_RELEASE);
    fp_code_index(codec, "launch", &need->launch);
    if (fp_code_has(codec, "space", need->target.space)) {
        FP_CODE_NAME(codec, "space", &need->target.space, fp_space_names, FP_SPACE_NONE);
        fp_code_address(codec, "address", &need->target.address);
    }
    FP_CODE_LIST(codec, "accesses", need->accesses, fp_code_execution);
    fp_code_optional_text(codec, "trace", &need->trace);
}

void fp_code_need_with_lines(const struct fp_codec *codec, void *item)
{
    fp_code_strings(codec, "lines", &((struct fp_scope_need *)item)->lines);
    code_need(codec, item);
}

static void code_optional_need(const struct fp_codec *codec, const struct fp_scope_need **need)
{
    if (fp_code_has(codec, "need", *need))
        FP_CODE_POINTER(codec, "need", *need, code_need);
}

static void code_use(const struct fp_codec *codec, struct fp_line_use *use, struct fp_strings *kernels,
                     struct fp_identity *identity)
{
    fp_code_object(codec, "site", &use->instruction, fp_code_instruction);
    fp_code_count(codec, "executions", &use->executions);
    fp_code_count(codec, "launches", &use->launches);
    fp_code_strings(codec, "kernels", kernels);
    fp_code_strings(codec, "also_at", &identity->also_at);
}

static void code_advice(const struct fp_codec *codec, struct fp_finding *finding)
{
    if (!codec->writer)
        finding->advice = FP_STORE_NEW(codec->store, struct fp_advice);
    struct fp_advice *advice = finding->advice;
    code_scope(codec, "from", &advice->use.scope);
    code_scope(codec, "to", &advice->to);
    bool speculative = advice->basis;
    fp_code_flag(codec, "speculative", &speculative);
    if (speculative)
        FP_CODE_NAME(codec, "basis", &advice->basis, fp_bases, FP_BASIS_THIS_RUN);
    if (speculative && codec->writer)
        fp_write_text(codec->writer, "reason", fp_bases[advice->basis].meaning);
    if (finding->kind == FP_KIND_WEAKEN_ORDER) {
        FP_CODE_NAME(codec, "from_order", &advice->from_order, fp_order_names, FP_ORDER_SC);
        FP_CODE_NAME(codec, "to_order", &advice->to_order, fp_order_names, FP_ORDER_SC);
    }
    fp_code_flag(codec, "for_instantiations", &advice->for_instantiations);
    fp_code_flag(codec, "beside_race", &advice->beside_race);
    fp_code_index(codec, "saving_ns", &advice->saving);
    fp_code_optional_text(codec, "why", &advice->why);
    fp_code_number(codec, "weight", &advice->weight);
    code_use(codec, &advice->use, &finding->kernels, &finding->identity);
    code_optional_need(codec, &advice->need);
    fp_code_unique_strings(codec, "aliases", &finding->identity.aliases);
}

static void code_allocation(const struct fp_codec *codec, void *item)
{
    struct fp_alloc *allocation = item;
    fp_code_address(codec, "address", &allocation->address);
    fp_code_count(codec, "size", &allocation->size);
    FP_CODE_NAME(codec, "memory", &allocation->memory, fp_memory_names, FP_MEMORY_DEVICE);
    fp_code_nullable_text(codec, "name", &allocation->name);
}

static void code_target(const struct fp_codec *codec, struct fp_target *target)
{
    FP_CODE_NAME(codec, "space", &target->space, fp_space_names, FP_SPACE_NONE);
    if (fp_code_unless_null(codec, "address", target->space))
        fp_code_address(codec, "address", &target->address);
    if (fp_code_unless_null(codec, "allocation", target->allocation))
        FP_CODE_POINTER(codec, "allocation", target->allocation, code_allocation);
    target->has_offset = fp_code_unless_null(codec, "offset", target->has_offset);
    if (target->has_offset)
        fp_code_count(codec, "offset", &target->offset);
}

static void code_blamed(const struct fp_codec *codec, void *item)
{
    struct fp_narrow_scope *blamed = item;
    fp_code_instruction(codec, &blamed->instruction);
    code_scope(codec, "needs", &blamed->needs);
}

/* A report that was edited may have any number, and the code that shows a finding counts on `wanted`. */
static void keep_accesses(const struct fp_codec *codec, struct fp_finding *finding, size_t wanted)
{
    const struct fp_execution *given = finding->accesses.at;
    size_t count = finding->accesses.count;
    if (count == wanted)
        return;
    FP_LIST_NEW(codec->store, finding->accesses, wanted);
    for (size_t i = 0; i < wanted; i++)
        finding->accesses.at[i] = i < count ? given[i] : (struct fp_execution){.instruction = &fp_copy_by_host};
}

static void code_race(const struct fp_codec *codec, struct fp_finding *race)
{
    FP_CODE_LIST(codec, "accesses", race->accesses, fp_code_execution_in_full);
    keep_accesses(codec, race, 2);
    fp_code_index(codec, "earlier", &race->earlier);
    race->earlier = race->earlier == 1;
    fp_code_flag(codec, "same_instruction", &race->same_instruction);
    fp_code_flag(codec, "volatile_data", &race->volatile_data);
    fp_code_cure(codec, race);
    FP_CODE_LIST(codec, "blamed", race->blamed, code_blamed);
    FP_CODE_TERMS(codec, "kinds", &race->kinds, fp_kinds, FP_BY_NAME, FP_KIND_UNKNOWN);
}

/* Its site is the first of its accesses, which are listed only if there are two. */
static void code_fault(const struct fp_codec *codec, struct fp_finding *fault)
{
    fp_code_count(codec, "size", &fault->target.size);
    if (!codec->writer)
        FP_LIST_NEW(codec->store, fault->accesses, 1);
    fp_code_object(codec, "site", fault->accesses.at, fp_code_execution_in_full);
    if (fp_code_has(codec, "accesses", fault->accesses.count == 2)) {
        FP_CODE_LIST(codec, "accesses", fault->accesses, fp_code_execution_in_full);
        keep_accesses(codec, fault, 2);
    }
    fault->kinds = FP_TERM(fault->kind);
}

static void code_identity(const struct fp_codec *codec, void *item)
{
    struct fp_identity *identity = item;
    fp_code_unique_text(codec, "by_position", &identity->by_position);
    fp_code_unique_text(codec, "v1", &identity->v1);
    fp_code_unique_text(codec, "v1_from_top", &identity->v1_from_top);
    fp_code_text(codec, "v1_peers", &identity->v1_peers);
}

static void code_race_or_fault(const struct fp_codec *codec, struct fp_finding *finding)
{
    if (codec->writer)
        fp_write_text(codec->writer, "kernel", finding->accesses.at[0].kernel);
    code_target(codec, &finding->target);
    fp_code_count(codec, "count", &finding->count);
    if (fp_code_has(codec, "partly_counted", finding->partly_counted))
        fp_code_flag(codec, "partly_counted", &finding->partly_counted);
    (finding->category == FP_CATEGORY_FAULT ? code_fault : code_race)(codec, finding);
    fp_code_strings(codec, "kernels", &finding->kernels);
    if (fp_code_has(codec, "identity", finding->identity.by_position))
        fp_code_object(codec, "identity", &finding->identity, code_identity);
    fp_code_unique_strings(codec, "aliases", &finding->identity.aliases);
    fp_code_strings(codec, "also_at", &finding->identity.also_at);
    fp_code_indexes(codec, "precedence", finding->precedence, 2);
}

void fp_code_finding(const struct fp_codec *codec, void *item)
{
    static const char *const baseline_names[FP_BASELINE_STATES] = {NULL, "new", "unchanged"};
    struct fp_finding *finding = item;
    FP_CODE_NAME(codec, "category", &finding->category, fp_category_names, FP_CATEGORY_NONE);
    FP_CODE_NAME(codec, "kind", &finding->kind, fp_kinds, FP_KIND_UNKNOWN);
    FP_CODE_NAME(codec, "severity", &finding->severity, fp_severity_names, FP_SEVERITIES);
    fp_code_unique_text(codec, "fingerprint", &finding->identity.fingerprint);
    fp_code_text(codec, "message", &finding->message);
    fp_code_unique_text(codec, "fix", &finding->fix);
    (finding->category == FP_CATEGORY_ADVICE ? code_advice : code_race_or_fault)(codec, finding);
    fp_code_optional_text(codec, "trace", &finding->trace);
    fp_code_optional_text(codec, "suppressed_by", &finding->suppressed_by);
    if (fp_code_has(codec, "baseline", finding->baseline))
        FP_CODE_NAME(codec, "baseline", &finding->baseline, baseline_names, FP_NO_BASELINE);
    /* These come of a comparison, which reading does not bring back. */
    if (codec->writer) {
        fp_code_optional_text(codec, "resembles", &finding->resembles);
        fp_code_optional_text(codec, "unverified_because", &finding->unverified_because);
    }
}

void fp_code_kept(const struct fp_codec *codec, void *item)
{
    struct fp_kept *kept = item;
    fp_code_text(codec, "fingerprint", &kept->identity.fingerprint);
    code_scope(codec, "scope", &kept->use.scope);
    code_use(codec, &kept->use, &kept->kernels, &kept->identity);
    FP_CODE_TERMS(codec, "withheld", &kept->withheld, fp_doubts, FP_BY_NUMBER, FP_DOUBT_GAP);
    code_optional_need(codec, &kept->need);
}

static void code_form(const struct fp_codec *codec, void *item)
{
    static const char *const kinds[FP_LINE_FORMS] = {NULL, "fence", "load", "store", "atomic", "cas"};
    struct fp_line_form *form = item;
    FP_CODE_NAME(codec, "kind", &form->kind, kinds, FP_LINE_NONE);
    fp_code_flag(codec, "sc_fence", &form->has_sc_fence);
    FP_CODE_NAME(codec, "order", &form->order, fp_order_names, FP_ORDER_NONE);
}

void fp_code_line_evidence(const struct fp_codec *codec, void *item)
{
    struct fp_line_evidence *line = item;
    fp_code_text(codec, "fingerprint", &line->identity.fingerprint);
    fp_code_object(codec, "site", &line->use.instruction, fp_code_instruction);
    code_scope(codec, "scope", &line->use.scope);
    fp_code_flag(codec, "only_fences", &line->only_fences);
    fp_code_count(codec, "executions", &line->use.executions);
    fp_code_count(codec, "launches", &line->use.launches);
    line->speculated |= fp_json_get(codec->object, "this_run") != NULL;
    if (line->speculated) {
        code_scope(codec, "this_run", &line->this_run);
        code_scope(codec, "plain_reader", &line->plain_reader);
    }
    fp_code_strings(codec, "kernels", &line->kernels);
    fp_code_strings(codec, "copies", &line->copies);
    fp_code_strings(codec, "ran", &line->ran);
    /* Release 0.1 did not say, so any copy may have been. */
    bool has_reached = fp_code_has(codec, "reached", true);
    fp_code_strings(codec, has_reached ? "reached" : "copies", &line->reached);
    if (fp_code_has(codec, "form", line->form.kind))
        fp_code_object(codec, "form", &line->form, code_form);
    FP_CODE_TERMS(codec, "doubts", &line->doubts, fp_doubts, FP_BY_NAME, FP_DOUBT_GAP);
    fp_code_unique_strings(codec, "aliases", &line->identity.aliases);
    fp_code_strings(codec, "also_at", &line->identity.also_at);
}
