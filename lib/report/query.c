#include "lib/report/query.h"

#include "lib/report/draft/draft.h"

#include <strings.h>

struct fp_query fp_parse_query(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return (struct fp_query){.text = text};
    text += strncmp(text, "./", 2) == 0 && colon > text + 2 ? 2 : 0;
    unsigned long line = strtoul(colon + 1, NULL, 10);
    return (struct fp_query){text, (size_t)(colon - text), (uint32_t)FP_MIN(line, UINT32_MAX)};
}

/* Either path may be the end of the other. */
static bool names_frame(const struct fp_query *query, struct fp_frame frame)
{
    if (!frame.file || frame.line != query->line)
        return false;
    size_t length = strlen(frame.file), shared = FP_MIN(length, query->file_length);
    const char *ours = query->text + query->file_length - shared, *theirs = frame.file + length - shared;
    return strncmp(ours, theirs, shared) == 0 && (ours == query->text || ours[-1] == '/') &&
           (theirs == frame.file || theirs[-1] == '/');
}

static bool names_stack(const struct fp_query *query, const struct fp_site *site)
{
    for (uint32_t i = 0; i < site->depth; i++)
        if (names_frame(query, site->stack[i]))
            return true;
    return false;
}

static bool names_line(const struct fp_query *query, struct fp_report_item item)
{
    const struct fp_finding *finding = item.finding;
    if (!finding)
        return item.kept && names_frame(query, fp_instruction_frame(item.kept->use.instruction));
    bool named = names_frame(query, fp_finding_frame(finding));
    FP_EACH (access, finding->accesses)
        named = named || names_stack(query, &access->instruction->site);
    FP_EACH (blamed, finding->blamed)
        named = named || names_frame(query, fp_instruction_frame(blamed->instruction));
    return named;
}

enum fit { NO_FIT, AS_ALIAS, AS_START, EXACT };

static enum fit fit_of(const struct fp_query *query, struct fp_report_item item)
{
    if (query->file_length)
        return names_line(query, item) ? EXACT : NO_FIT;
    const struct fp_identity *identity = item.identity;
    if (strcasecmp(identity->fingerprint, query->text) == 0)
        return EXACT;
    if (strncasecmp(identity->fingerprint, query->text, strlen(query->text)) == 0 &&
        !(item.finding && fp_is_speculative(item.finding)))
        return AS_START;
    FP_EACH (alias, identity->aliases)
        if (strcasecmp(*alias, query->text) == 0)
            return AS_ALIAS;
    return NO_FIT;
}

static void consider(const struct fp_query *query, struct fp_report_item item, fp_report_items *items, enum fit *best)
{
    enum fit fit = fit_of(query, item);
    if (fit > *best)
        items->count = 0;
    if (fit && fit >= *best)
        FP_PUSH(*items) = item;
    *best = FP_MAX(*best, fit);
}

fp_report_items fp_query_report(const struct fp_query *query, const struct fp_report *report)
{
    fp_report_items items = {0};
    enum fit best = NO_FIT;
    FP_EACH (finding, report->findings)
        consider(query, (struct fp_report_item){&(*finding)->identity, .finding = *finding}, &items, &best);
    FP_EACH (finding, report->suppressed)
        consider(query, (struct fp_report_item){&(*finding)->identity, .finding = *finding}, &items, &best);
    FP_EACH (kept, report->kept)
        consider(query, (struct fp_report_item){&kept->identity, .kept = kept}, &items, &best);
    return items;
}

/* Returns false if the line has a fence or an atomic. */
static bool mark_sites_on_line(const struct fp_query *query, const struct fp_trace *trace, bool *marked)
{
    FP_EACH (site, trace->sites) {
        marked[site - trace->sites.at] = names_stack(query, site);
        if (marked[site - trace->sites.at] && (site->op == FP_OP_FENCE || site->traits & FP_STRONG))
            return false;
    }
    return true;
}

bool *fp_kernels_for_query(const struct fp_query *query, const struct fp_trace *trace)
{
    bool *marked = fp_alloc(trace->sites.count, sizeof *marked),
         *kernels = fp_alloc(trace->kernels.count, sizeof *kernels);
    bool narrowed = !query->file_length || mark_sites_on_line(query, trace, marked);
    if (!query->file_length)
        fp_mark_sites_of_fingerprint(trace, query->text, marked);
    struct fp_interner symbols = {0};
    FP_EACH (symbol, trace->kernels)
        fp_intern(&symbols, *symbol, strlen(*symbol));
    for (size_t i = 0; narrowed && i < trace->sites.count; i++) {
        if (!marked[i])
            continue;
        /* Any kernel may call a function that is not inlined. */
        uint32_t kernel = fp_intern(&symbols, trace->sites.at[i].function, strlen(trace->sites.at[i].function));
        if (kernel < trace->kernels.count)
            kernels[kernel] = true;
        else
            memset(kernels, true, trace->kernels.count);
    }
    fp_interner_free(&symbols);
    free(marked);
    if (narrowed)
        return kernels;
    free(kernels);
    return NULL;
}
