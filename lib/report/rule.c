#include "lib/report/rule.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#define SPACES " \t"
#define DIGITS "0123456789"

static const char *const key_names[FP_RULE_KEYS] = {"kind", "kernel", "file", "line", "fingerprint"};

static bool parse_key(const char **at, enum fp_rule_key *key, struct fp_error *err)
{
    const char *name = *at;
    size_t length = strcspn(name, "=" SPACES);
    int shown = (int)FP_MIN(length, 80);
    *at += length + strspn(name + length, SPACES);
    if (**at != '=')
        return fp_fail(err, "expected KEY=VALUE at '%.*s'; put a value with spaces in double quotes", shown, name);
    *at += 1 + strspn(*at + 1, SPACES);
    for (*key = 0; *key < FP_RULE_KEYS; ++*key)
        if (strlen(key_names[*key]) == length && strncasecmp(key_names[*key], name, length) == 0)
            return true;
    return fp_fail(err, "unknown key '%.*s': use kind, kernel, file, line or fingerprint", shown, name);
}

static bool parse_value(const char **at, enum fp_rule_key key, char **value, struct fp_error *err)
{
    bool quoted = **at == '"' || **at == '\'';
    const char *start = *at + quoted, *end = quoted ? strchr(start, **at) : start + strcspn(start, SPACES);
    if (!end)
        return fp_fail(err, "the quote after %s= is not closed", key_names[key]);
    if (end == start || (!quoted && (*start == '#' || memchr(start, '=', (size_t)(end - start)))))
        return fp_fail(err, "%s= has no value; put one with '=' or a leading '#' in double quotes", key_names[key]);
    *value = memcpy(fp_alloc((size_t)(end - start) + 1, 1), start, (size_t)(end - start));
    *at = end + quoted;
    return true;
}

static bool check_kind(const char *glob, struct fp_error *err)
{
    for (unsigned kind = 0; kind < FP_KIND_UNKNOWN; kind++)
        if (fnmatch(glob, fp_kinds[kind].name, FNM_CASEFOLD) == 0)
            return true;
    return fp_fail(err, "no kind of finding matches '%s'", glob);
}

static bool parse_lines(const char *text, struct fp_rule *rule, struct fp_error *err)
{
    if (strpbrk(text, "*?[") && !text[strspn(text, DIGITS "*?[]!-")])
        return true;
    char *end;
    rule->first_line = rule->last_line = strtoull(text, &end, 10);
    if (*end == '-' && isdigit((unsigned char)end[1]))
        rule->last_line = strtoull(end + 1, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || !rule->first_line || rule->first_line > rule->last_line)
        return fp_fail(err, "line= takes a number, a range such as 10-20 or a glob, not '%s'", text);
    return true;
}

bool fp_rule_parse(const char *line, struct fp_rule *rule, struct fp_error *err)
{
    *rule = (struct fp_rule){.start = strspn(line, SPACES)};
    for (const char *at = line + rule->start; *at && *at != '#'; at += strspn(at, SPACES)) {
        enum fp_rule_key key = 0;
        if (!parse_key(&at, &key, err))
            return false;
        if (rule->values[key])
            return fp_fail(err, "%s= is given twice; write one rule on each line", key_names[key]);
        if (!parse_value(&at, key, &rule->values[key], err))
            return false;
        rule->length = (size_t)(at - line) - rule->start;
    }
    return (!rule->values[FP_RULE_KIND] || check_kind(rule->values[FP_RULE_KIND], err)) &&
           (!rule->values[FP_RULE_LINE] || parse_lines(rule->values[FP_RULE_LINE], rule, err));
}

void fp_rule_free(struct fp_rule *rule)
{
    for (size_t key = 0; key < FP_RULE_KEYS; key++)
        free(rule->values[key]);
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

static bool frame_matches(const struct fp_rule *rule, struct fp_frame frame)
{
    return (!rule->values[FP_RULE_LINE] || line_matches(rule, frame.line)) &&
           (!rule->values[FP_RULE_FILE] || (frame.file && file_matches(rule->values[FP_RULE_FILE], frame.file)));
}

/* A rule may name the instruction's own line or the caller at which it is shown. One that gives both a file and a line
 * may name any caller. */
static bool access_matches(const struct fp_rule *rule, const struct fp_execution *access)
{
    const struct fp_site *site = &access->instruction->site;
    bool matches =
        frame_matches(rule, fp_instruction_frame(access->instruction)) || frame_matches(rule, fp_access_frame(access));
    for (uint32_t i = 0; rule->values[FP_RULE_FILE] && rule->values[FP_RULE_LINE] && i < site->depth; i++)
        matches = matches || (fp_frame_counts(site, &site->stack[i]) && frame_matches(rule, site->stack[i]));
    return matches;
}

/* Release 0.1 named a race that is both between blocks and within one after the narrower of the two. */
static unsigned kind_in_v1(const struct fp_finding *finding)
{
    if (finding->kind != FP_KIND_UNSYNCHRONIZED)
        return finding->kind;
    if (finding->kinds & FP_TERM(FP_KIND_MISSING_BARRIER))
        return FP_KIND_MISSING_BARRIER;
    return finding->kinds & FP_TERM(FP_KIND_MISSING_SYNCWARP) ? FP_KIND_MISSING_SYNCWARP : finding->kind;
}

bool fp_rule_matches(const struct fp_rule *rule, const struct fp_finding *finding)
{
    const char *kind = rule->values[FP_RULE_KIND];
    if (kind && fnmatch(kind, fp_kinds[finding->kind].name, FNM_CASEFOLD) != 0 &&
        fnmatch(kind, fp_kinds[kind_in_v1(finding)].name, FNM_CASEFOLD) != 0)
        return false;
    bool matches = finding->advice && frame_matches(rule, fp_finding_frame(finding));
    FP_EACH (access, finding->accesses)
        matches = matches || access_matches(rule, access);
    return matches;
}
