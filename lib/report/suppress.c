#include "lib/report/suppress.h"

#include "lib/io/text.h"
#include "lib/report/rule.h"
#include "lib/text/kernel.h"

#include <ctype.h>
#include <strings.h>

static bool add_rule(const char *path, size_t number, const char *line, struct fp_report *rules, struct fp_error *err)
{
    struct fp_rule rule;
    bool ok = fp_rule_parse(line, &rule, err);
    if (ok && rule.length)
        FP_PUSH(rules->suppressions) =
            (struct fp_suppression){fp_store_format(&rules->store, "%.*s", (int)rule.length, line + rule.start),
                                    fp_store_text(&rules->store, path), .line = number};
    fp_rule_free(&rule);
    return ok || fp_fail(err, "%s:%zu: %s", path, number, err->message);
}

bool fp_suppressions_parse(const char *path, const char *text, size_t size, struct fp_report *rules,
                           struct fp_error *err)
{
    if (memchr(text, 0, size))
        return fp_fail(err, "%s: holds NUL bytes; save the suppressions as UTF-8 text", path);
    char *copy = memcpy(fp_alloc(size + 1, 1), text, size);
    bool ok = true;
    size_t number = 1;
    for (char *line = copy, *next; ok && *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
        *end = 0;
        ok = add_rule(path, number++, line, rules, err);
    }
    free(copy);
    return ok;
}

bool fp_suppressions_load(const char *path, struct fp_report *rules, struct fp_error *err)
{
    char *text;
    size_t size;
    if (!fp_read_text(path, &text, &size, err))
        return false;
    bool ok = fp_suppressions_parse(path, text, size, rules, err);
    free(text);
    return ok;
}

struct live_rule {
    struct fp_rule rule;
    struct fp_suppression *entry;
    const struct fp_finding *first_fit; /* the first finding that its fingerprint fits */
    uint32_t next; /* the number, from 1, of the next rule with the same fingerprint or with none */
};

/* Files made from a report have a rule for each finding, so rules are looked up by fingerprint. */
struct rulebook {
    FP_VEC(struct live_rule) rules;
    struct fp_map first_by_fingerprint; /* "" has those that name none */
    struct fp_interner kernels;
    struct fp_map kernel_verdicts;       /* by rule and kernel: 1 + whether it matches */
    FP_VEC(struct live_rule *) applying; /* to the finding at hand */
    const char *ambiguous;               /* one of its fingerprints that a rule names in vain, or NULL */
};

static uint64_t fingerprint_key(const char *fingerprint)
{
    char lower[32] = {0};
    for (size_t i = 0; fingerprint && i < sizeof lower && fingerprint[i]; i++)
        lower[i] = (char)tolower((unsigned char)fingerprint[i]);
    return fp_hash(lower, sizeof lower);
}

static bool names_kernel(struct rulebook *book, uint32_t number, const char *kernel)
{
    const char *glob = book->rules.at[number - 1].rule.values[FP_RULE_KERNEL];
    if (!glob)
        return true;
    uint32_t *verdict = fp_map_slot(&book->kernel_verdicts, number, fp_intern(&book->kernels, kernel, strlen(kernel)));
    if (!*verdict)
        *verdict = 1U + fp_kernel_matches(glob, kernel);
    return *verdict > 1;
}

/* Adds to those applying, and sets covered[i] for each of the finding's kernels that one of them names. */
static void try_rules(struct rulebook *book, const char *fingerprint, const struct fp_finding *finding, bool *covered)
{
    for (uint32_t number = fp_map_get(&book->first_by_fingerprint, fingerprint_key(fingerprint), 0); number;
         number = book->rules.at[number - 1].next) {
        struct live_rule *live = &book->rules.at[number - 1];
        if (!fp_rule_matches(&live->rule, finding))
            continue;
        if (live->entry->fits > 1) {
            book->ambiguous = fingerprint;
            continue;
        }
        bool applies = !live->rule.values[FP_RULE_KERNEL], *flag = covered;
        FP_EACH (kernel, finding->kernels) {
            if (names_kernel(book, number, *kernel))
                applies = *flag = true;
            flag++;
        }
        if (applies)
            FP_PUSH(book->applying) = live;
    }
}

/* Lists the rules that apply to it, and returns whether they hide it. A finding may stand for races in several kernels,
 * and a rule for one must not hide the others'. A race between two kernels belongs to either. */
static bool find_rules(struct rulebook *book, const struct fp_finding *finding)
{
    const struct fp_identity *identity = &finding->identity;
    size_t count = finding->kernels.count;
    bool *covered = fp_alloc(count, sizeof *covered);
    book->applying.count = 0;
    book->ambiguous = NULL;
    try_rules(book, identity->fingerprint, finding, covered);
    if (identity->by_position && strcmp(identity->by_position, identity->fingerprint) != 0)
        try_rules(book, identity->by_position, finding, covered);
    if (identity->v1 && finding->category == FP_CATEGORY_RACE)
        try_rules(book, identity->v1, finding, covered);
    try_rules(book, "", finding, covered);
    const struct fp_execution *accesses = finding->accesses.at;
    bool between_two = count == 2 && finding->kinds == FP_TERM(FP_KIND_CROSS_STREAM) && finding->accesses.count == 2 &&
                       accesses[1].kernel && fp_compare_text(accesses[0].kernel, accesses[1].kernel) != 0;
    bool hidden = book->applying.count && (between_two || !memchr(covered, false, count));
    free(covered);
    return hidden;
}

static bool names_v1_fingerprint(const struct live_rule *live, const struct fp_finding *finding)
{
    const char *fingerprint = live->rule.values[FP_RULE_FINGERPRINT];
    return fingerprint && finding->identity.v1 && strcasecmp(fingerprint, finding->identity.v1) == 0;
}

/* Whether `upper` would have had the 0.1 fingerprint of `lower`, before the lines of that were added below its own. */
static bool may_have_lost_name_to(const struct fp_finding *upper, const struct fp_finding *lower)
{
    bool above = upper->severity <= lower->severity && strcmp(upper->identity.v1, lower->identity.v1) != 0;
    for (size_t i = 0; above && i < 2; i++) {
        const struct fp_instruction *ours = upper->accesses.at[i].instruction,
                                    *theirs = lower->accesses.at[i].instruction;
        above = fp_compare_text(ours->file, theirs->file) == 0 && ours->line <= theirs->line;
    }
    return above;
}

/* A fingerprint stands for one finding. Where it fits several, nothing tells which was meant, so it hides none. */
static void find_ambiguous_rules(struct rulebook *book, const fp_finding_list *findings)
{
    uint64_t *fits = fp_alloc(book->rules.count, sizeof *fits);
    /* The races that no rule hides, in lists by their `v1_peers`. */
    struct fp_map first_shown = {0};
    uint32_t *next_shown = fp_alloc(findings->count, sizeof *next_shown);
    for (size_t i = 0; i < findings->count; i++) {
        const struct fp_finding *finding = findings->at[i];
        if (!find_rules(book, finding) && finding->identity.v1_peers && finding->category == FP_CATEGORY_RACE) {
            uint32_t *first = fp_map_slot(&first_shown, fingerprint_key(finding->identity.v1_peers), 0);
            next_shown[i] = *first;
            *first = (uint32_t)i + 1;
        }
        FP_EACH (live, book->applying)
            if ((*live)->rule.values[FP_RULE_FINGERPRINT] && !fits[*live - book->rules.at]++)
                (*live)->first_fit = finding;
    }
    FP_EACH (live, book->rules) {
        uint64_t count = fits[live - book->rules.at];
        const struct fp_finding *fit = live->first_fit;
        bool by_v1 = count == 1 && names_v1_fingerprint(live, fit) && fit->identity.v1_peers;
        for (uint32_t at = by_v1 ? fp_map_get(&first_shown, fingerprint_key(fit->identity.v1_peers), 0) : 0; at;
             at = next_shown[at - 1])
            count +=
                may_have_lost_name_to(findings->at[at - 1], fit) && fp_rule_matches(&live->rule, findings->at[at - 1]);
        live->entry->fits = count > 1 ? count : 0;
    }
    free(next_shown);
    fp_map_free(&first_shown);
    free(fits);
}

static void hide(struct rulebook *book, struct fp_finding *finding)
{
    finding->suppressed_by = book->applying.at[0]->entry->rule;
    FP_EACH (live, book->applying) {
        (*live)->entry->matched++;
        if (names_v1_fingerprint(*live, finding))
            (*live)->entry->renamed = finding->identity.fingerprint;
    }
}

static bool open_rulebook(struct rulebook *book, const struct fp_report *report, struct fp_error *err)
{
    FP_EACH (entry, report->suppressions) {
        *entry = (struct fp_suppression){entry->rule, entry->file, .line = entry->line};
        struct live_rule *live = &FP_PUSH(book->rules);
        *live = (struct live_rule){.entry = entry};
        if (!fp_rule_parse(entry->rule, &live->rule, err))
            return false;
        if (!live->rule.length)
            return fp_fail(err, "it is empty");
    }
    for (uint32_t number = (uint32_t)book->rules.count; number; number--) {
        struct live_rule *live = &book->rules.at[number - 1];
        uint32_t *first =
            fp_map_slot(&book->first_by_fingerprint, fingerprint_key(live->rule.values[FP_RULE_FINGERPRINT]), 0);
        live->next = *first;
        *first = number;
    }
    return true;
}

static void close_rulebook(struct rulebook *book)
{
    FP_EACH (live, book->rules)
        fp_rule_free(&live->rule);
    free(book->rules.at);
    free(book->applying.at);
    fp_map_free(&book->first_by_fingerprint);
    fp_map_free(&book->kernel_verdicts);
    fp_interner_free(&book->kernels);
}

void fp_replace_suppressions(struct fp_report *report, struct fp_report *rules)
{
    report->suppressions.count = 0;
    FP_EACH (suppression, rules->suppressions)
        FP_PUSH(report->suppressions) = *suppression;
    fp_store_absorb(&report->store, &rules->store);
    fp_report_free(rules);
}

bool fp_report_suppress(struct fp_report *report, struct fp_error *err)
{
    struct rulebook book = {0};
    bool ok = open_rulebook(&book, report, err);
    bool has_rules = ok && book.rules.count;
    if (has_rules)
        find_ambiguous_rules(&book, &report->findings);
    size_t shown = 0;
    FP_EACH (finding, report->findings) {
        if (has_rules && find_rules(&book, *finding)) {
            hide(&book, *finding);
            FP_PUSH(report->suppressed) = *finding;
        } else {
            (*finding)->resembles = book.ambiguous;
            report->findings.at[shown++] = *finding;
        }
    }
    report->findings.count = shown;
    close_rulebook(&book);
    return ok || fp_fail(err, "a suppression saved in the reports is damaged: %s", err->message);
}
