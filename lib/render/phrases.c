#include "lib/render/phrases.h"

#include "lib/text/kernel.h"
#include "lib/text/safe.h"

char *fp_phrase_access(const struct fp_execution *access)
{
    if (access->instruction->host == FP_HOST_FREES)
        return fp_copy_string("the allocation is freed");
    if (access->instruction->host)
        return fp_format("%s of " FP_COUNTED " in stream %" PRIu64, fp_access_noun(access), FP_OF(access->size, "byte"),
                         access->stream);
    return fp_format("%s (%s) by block " FP_XYZ " thread " FP_XYZ " of launch %" PRIu32, fp_access_noun(access),
                     access->instruction->site.opcode, FP_OF_XYZ(access->block), FP_OF_XYZ(access->thread),
                     access->launch);
}

char *fp_phrase_target(const struct fp_target *target)
{
    const struct fp_alloc *allocation = target->allocation;
    if (!allocation || !target->has_offset)
        return fp_format("0x%" PRIx64 " in %s memory", target->address, fp_space_word(target->space));
    if (allocation->name && *allocation->name) {
        char *name = fp_demangle(allocation->name);
        char *phrase = fp_format("0x%" PRIx64 ", at offset %" PRIu64 " in %s", target->address, target->offset, name);
        free(name);
        return phrase;
    }
    return fp_format("0x%" PRIx64 ", at offset %" PRIu64 " in the %" PRIu64 "-byte %s allocation at 0x%" PRIx64,
                     target->address, target->offset, allocation->size, fp_memory_names[allocation->memory],
                     allocation->address);
}

char *fp_phrase_list(const struct fp_strings *names)
{
    enum { MOST_NAMED = 4 };
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    for (size_t i = 0; i < FP_MIN(names->count, MOST_NAMED); i++)
        fprintf(out, "%s%s", i ? ", " : "", names->at[i]);
    if (names->count > MOST_NAMED)
        fprintf(out, " and %zu more", names->count - MOST_NAMED);
    return fp_builder_close(&phrase);
}

/* Numba puts a long hash into each name as such a tag. */
static void drop_abi_tags(char *name)
{
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']')); name = tag)
        memmove(tag, end + 1, strlen(end + 1) + 1);
}

char *fp_phrase_kernel(const char *name)
{
    enum { LONGEST_INSTANCE = 48 };
    /* What follows the parameters, as in a lambda's name, must not be lost. */
    char *instance = *name && strchr(name, 0)[-1] == ')' ? fp_kernel_instance(name) : fp_copy_string(name);
    drop_abi_tags(instance);
    if (strlen(instance) <= LONGEST_INSTANCE || !strchr(instance, '<'))
        return instance;
    char *family = fp_kernel_family(instance), *phrase = fp_format("%s<...>", family);
    free(family);
    free(instance);
    return phrase;
}

char *fp_phrase_kernels(const struct fp_strings *names)
{
    struct fp_store store = {0};
    struct fp_strings short_names = {0};
    FP_EACH (name, *names) {
        char *phrase = fp_phrase_kernel(*name);
        fp_strings_add(&store, &short_names, fp_store_unique_text(&store, phrase));
        free(phrase);
    }
    char *list = fp_phrase_list(&short_names);
    char *phrase =
        short_names.count < names->count ? fp_format("%s (%zu kernels)", list, names->count) : fp_copy_string(list);
    free(list);
    fp_store_free(&store);
    return phrase;
}

char *fp_phrase_kinds(fp_term_set kinds)
{
    const char *names[FP_FINDING_KINDS];
    struct fp_strings list = {.at = names};
    while (kinds)
        names[list.count++] = fp_kinds[fp_take_first_term(&kinds, fp_kinds)].name;
    return fp_phrase_list(&list);
}

char *fp_phrase_syncs(const fp_nearby_syncs *syncs)
{
    if (!syncs->count)
        return fp_copy_string("no fence, barrier or atomic");
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    FP_EACH (sync, *syncs) {
        char *place = fp_short_place_name(sync->instruction);
        fprintf(out, "%s%s at %s", sync == syncs->at ? "" : ", ", sync->instruction->site.opcode, place);
        if (sync->times > 1)
            fprintf(out, " (%" PRIu64 " times)", sync->times);
        if (sync->other_lanes)
            fputs(" (not by this thread)", out);
        free(place);
    }
    return fp_builder_close(&phrase);
}

char *fp_phrase_unchecked(const struct fp_unchecked *entry)
{
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    if (entry->trace)
        fprintf(out, "%s: ", entry->trace);
    if (entry->kernel) {
        char *kernel = fp_phrase_kernel(entry->kernel);
        fprintf(out, "%s: ", kernel);
        free(kernel);
    }
    if (entry->reason == FP_DOUBT_DIED)
        fputs("the launch died: ", out);
    fputs(entry->detail, out);
    if (entry->count > 1 && entry->kernel)
        fprintf(out, " (%" PRIu64 " times)", entry->count);
    return fp_builder_close(&phrase);
}

char *fp_phrase_suppression(const struct fp_suppression *suppression, const char **level)
{
    *level = suppression->fits      ? "ambiguous suppression"
             : suppression->matched ? "old fingerprint"
                                    : "unused suppression";
    if (suppression->fits)
        return fp_format("%s fits %" PRIu64
                         " findings, so it hides none; name the known one by its own fingerprint, or "
                         "add file= and line=",
                         suppression->rule, suppression->fits);
    if (suppression->renamed)
        return fp_format("%s is from fencepost 0.1, and could come to hide another race; write fingerprint=%s",
                         suppression->rule, suppression->renamed);
    return suppression->matched ? NULL : fp_copy_string(suppression->rule);
}

char *fp_phrase_findings(const struct fp_report *report)
{
    struct fp_summary summary = fp_report_summary(report);
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    fprintf(out, FP_COUNTED ", " FP_COUNTED ", " FP_COUNTED ", " FP_COUNTED " of advice",
            FP_OF(summary.defects[FP_ERROR], "error"), FP_OF(summary.defects[FP_WARNING], "warning"),
            FP_OF(summary.defects[FP_NOTE], "note"), FP_OF(summary.advice + summary.further_advice, "piece"));
    if (summary.in_baseline)
        fprintf(out, "; %" PRIu64 " of these in the baseline", summary.in_baseline);
    if (summary.suppressed)
        fprintf(out, "; %" PRIu64 " more suppressed", summary.suppressed);
    fputc('.', out);
    return fp_builder_close(&phrase);
}

char *fp_phrase_coverage(const struct fp_report *report)
{
    static const char *const categories[FP_CATEGORIES] = {NULL, "races", "faults", "advice"};
    uint64_t launches = 0, checked = 0, records = 0;
    FP_EACH (trace, report->traces) {
        launches += trace->launches;
        checked += trace->checked;
        records += trace->records;
    }
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    fprintf(out, "Checked %" PRIu64 " of " FP_COUNTED ", " FP_COUNTED, checked, FP_OF_LAUNCHES(launches),
            FP_OF(records, "record"));
    if (report->filters.category)
        fprintf(out, ", for %s only", categories[report->filters.category]);
    if (report->filters.space)
        fprintf(out, ", in %s memory only", fp_space_names[report->filters.space]);
    fputs(report->unchecked.count ? ". The check is incomplete." : ".", out);
    return fp_builder_close(&phrase);
}

char *fp_phrase_emulation(const struct fp_report *report)
{
    const struct fp_trace_coverage *first = NULL;
    size_t count = 0;
    bool one_seed = true;
    FP_EACH (trace, report->traces) {
        first = first || !trace->emulated ? first : trace;
        count += trace->emulated;
        one_seed &= !trace->emulated || trace->seed == first->seed;
    }
    if (!first)
        return NULL;
    if (count < report->traces.count)
        return fp_format("%zu of the %zu runs %s emulated, not on a GPU.", count, report->traces.count,
                         count == 1 ? "was" : "were");
    if (!one_seed)
        return fp_format("The %zu runs were emulated, not on a GPU, with several seeds.", count);
    if (!first->seed)
        return fp_copy_string("The run was emulated, not on a GPU.");
    return fp_format("The run was emulated, not on a GPU, with seed %" PRIu64 ".", first->seed);
}
