#include "lib/report/suppress.h"

#include "lib/io/text.h"
#include "lib/report/rule.h"
#include "lib/text/kernel.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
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

/* The glob may leave out any leading folders. */
static bool file_matches(const char *glob, const char *path)
{
    glob += strncmp(glob, "./", 2) == 0 ? 2 : 0;
    for (const char *tail = path; *tail; tail++)
        if ((tail == path || tail[-1] == '/') && fnmatch(glob, tail, 0) == 0)
            return true;
    return false;
}

static bool line_matches(const struct fp_rule *rule, uint64_t line)
{
    if (rule->first_line)
        return rule->first_line <= line && line <= rule->last_line;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, line);
    return line && fnmatch(rule->values[FP_RULE_LINE], digits, 0) == 0;
}

static bool place_matches(const struct fp_rule *rule, const struct fp_instruction *place)
{
    return (!rule->values[FP_RULE_LINE] || line_matches(rule, place->line)) &&
           (!rule->values[FP_RULE_FILE] || (place->file && file_matches(rule->values[FP_RULE_FILE], place->file)));
}

struct live_rule {
    struct fp_rule rule;
    struct fp_suppression *entry;
    uint32_t next; /* the number, from 1, of the next rule with the same fingerprint or with none */
};

/* Files made from a report have a rule for each finding, so rules are looked up by fingerprint. */
struct rulebook {
    FP_VEC(struct live_rule) rules;
    struct fp_map first_by_fingerprint; /* "" has those that name none */
    struct fp_interner kernels;
    struct fp_map kernel_verdicts;       /* by rule and kernel: 1 + whether it matches */
    FP_VEC(struct live_rule *) applying; /* to the finding at hand */
};

static uint64_t fingerprint_key(const char *fingerprint)
{
    char lower[32] = {0};
    for (size_t i = 0; fingerprint && fingerprint[i] && i < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)fingerprint[i]);
    return fp_hash(lower, sizeof lower);
}

/* In all but the kernel. */
static bool rule_matches(const struct fp_rule *rule, const struct fp_finding *finding)
{
    const char *kind = rule->values[FP_RULE_KIND], *fingerprint = rule->values[FP_RULE_FINGERPRINT];
    if ((fingerprint && strcasecmp(fingerprint, finding->identity.fingerprint) != 0) ||
        (kind && fnmatch(kind, fp_kinds[finding->kind].name, FNM_CASEFOLD) != 0))
        return false;
    bool matches = finding->advice && place_matches(rule, finding->advice->use.instruction);
    FP_EACH (access, finding->accesses)
        matches = matches || place_matches(rule, access->instruction);
    return matches;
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
        if (!rule_matches(&live->rule, finding))
            continue;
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

/* A finding may stand for races in several kernels, and a rule for one must not hide the others'. A race between
 * two kernels belongs to either. Returns one of the rules that hide it, or NULL. */
static const struct live_rule *apply_rules(struct rulebook *book, const struct fp_finding *finding)
{
    size_t count = finding->kernels.count;
    bool *covered = fp_alloc(count, sizeof *covered);
    book->applying.count = 0;
    try_rules(book, finding->identity.fingerprint, finding, covered);
    try_rules(book, "", finding, covered);
    const struct fp_execution *accesses = finding->accesses.at;
    bool between_two = count == 2 && finding->kinds == FP_TERM(FP_KIND_CROSS_STREAM) && finding->accesses.count == 2 &&
                       accesses[1].kernel && fp_compare_text(accesses[0].kernel, accesses[1].kernel) != 0;
    bool hidden = book->applying.count && (between_two || !memchr(covered, false, count));
    free(covered);
    FP_EACH (live, book->applying)
        (*live)->entry->matched += hidden;
    return hidden ? book->applying.at[0] : NULL;
}

static bool open_rulebook(struct rulebook *book, const struct fp_report *report, struct fp_error *err)
{
    FP_EACH (entry, report->suppressions) {
        entry->matched = 0;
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
    size_t shown = 0;
    FP_EACH (finding, report->findings) {
        const struct live_rule *live = ok && book.rules.count ? apply_rules(&book, *finding) : NULL;
        if (live) {
            (*finding)->suppressed_by = live->entry->rule;
            FP_PUSH(report->suppressed) = *finding;
        } else {
            report->findings.at[shown++] = *finding;
        }
    }
    report->findings.count = shown;
    close_rulebook(&book);
    return ok || fp_fail(err, "a suppression saved in the reports is damaged: %s", err->message);
}
