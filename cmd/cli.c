#include "cmd/cli.h"

#include "lib/support/limit.h"
#include "lib/support/memory.h"
#include "lib/support/parallel.h"
#include "lib/text/safe.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

enum { MAX_OPTIONS = 48, HELP_COLUMN = 29, FIRST_PROGRESS_MS = 500, PROGRESS_INTERVAL_MS = 100 };

static struct {
    const struct cli_verb *verb;
    const struct cli_option *options[MAX_OPTIONS];
    size_t option_count;
    struct option long_options[MAX_OPTIONS + 1];
    char short_options[2 * MAX_OPTIONS + 3];
    uint64_t next_progress_ms;
    bool progress_shown;
} cli;

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool has_option(const char *name)
{
    for (size_t i = 0; i < cli.option_count; i++)
        if (strcmp(cli.options[i]->name, name) == 0)
            return true;
    return false;
}

static void add_options(const struct cli_option *table)
{
    for (const struct cli_option *option = table; option && option->name; option++) {
        if (has_option(option->name))
            continue;
        cli.long_options[cli.option_count] =
            (struct option){option->name, option->argument ? required_argument : no_argument, NULL, option->key};
        cli.options[cli.option_count++] = option;
        if (option->key < CLI_LONG_ONLY)
            snprintf(strchr(cli.short_options, 0), 3, "%c%s", option->key, option->argument ? ":" : "");
    }
}

int cli_run(const struct cli_verb *verb, int argc, char **argv)
{
    static const struct cli_option help[] = {{"help", 'h', NULL, "show this help"}, {0}};
    cli.verb = verb;
    cli.next_progress_ms = now_ms() + FIRST_PROGRESS_MS;
    snprintf(cli.short_options, sizeof cli.short_options, "%s", verb->options_first ? "+:" : ":");
    add_options(verb->options);
    add_options(verb->shared_options);
    for (const struct cli_option *const *table = verb->more_options; table && *table; table++)
        add_options(*table);
    add_options(help);
    int status = verb->run(argc, argv);
    cli_progress_end();
    return status;
}

static void print_help(void)
{
    const struct cli_verb *verb = cli.verb;
    printf("%s.\n\nUsage: fencepost %s [OPTION]... %s\n\nExamples:\n%s\nOptions:\n", verb->summary, verb->name,
           verb->operands, verb->examples);
    for (size_t i = 0; i < cli.option_count; i++) {
        const struct cli_option *option = cli.options[i];
        int width = option->key < CLI_LONG_ONLY ? printf("  -%c, ", option->key) : printf("      ");
        width += printf("--%s %s", option->name, option->argument ? option->argument : "");
        printf("%s%*s%s\n", width < HELP_COLUMN ? "" : "\n", HELP_COLUMN - (width < HELP_COLUMN ? width : 0), "",
               option->help);
    }
    if (verb->details)
        printf("\n%s", verb->details);
}

int cli_next_option(int argc, char **argv, const char **value)
{
    int key = getopt_long(argc, argv, cli.short_options, cli.long_options, NULL);
    if (key == 'h') {
        print_help();
        exit(CLI_CLEAN);
    }
    if (key == ':')
        cli_usage_error("%s needs a value", argv[optind - 1]);
    if (key == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        cli_usage_error("unknown option -%c", optopt);
    if (key == '?')
        cli_usage_error(optopt ? "%s: this option takes no value" : "unknown option %s", argv[optind - 1]);
    *value = optarg;
    return key < 0 ? 0 : key;
}

uint64_t cli_number(const char *option, const char *value, uint64_t least, uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)*value) || *end || errno || number < least || number > most)
        cli_usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", option, least, most,
                        value);
    return number;
}

unsigned cli_choice(const char *option, const char *value, const char *const *names, size_t count)
{
    for (unsigned i = 0; i < count; i++)
        if (names[i] && strcasecmp(names[i], value) == 0)
            return i;
    struct fp_builder list;
    FILE *out = fp_builder_open(&list);
    for (size_t i = 0; i < count; i++)
        if (names[i])
            fprintf(out, "%s%s", ftell(out) ? ", " : "", names[i]);
    cli_usage_error("%s takes one of %s; not '%s'", option, fp_builder_close(&list), value);
}

void cli_memory_limit(const char *value)
{
    uint64_t bytes;
    if (!fp_parse_size(value, &bytes))
        cli_usage_error("--memory-limit takes a size such as 512M or 4G, not '%s'", value);
    fp_set_memory_limit(bytes);
}

void cli_threads(const char *value)
{
    fp_set_workers((unsigned)FP_MIN(cli_number("--threads", value, 0, UINT16_MAX), FP_MAX_WORKERS));
}

static void print_message(const char *format, va_list arguments)
{
    char *text = fp_vformat(format, arguments), *safe = fp_terminal_text(text);
    cli_progress_end();
    fprintf(stderr, "fencepost: %s\n", safe);
    free(safe);
    free(text);
}

void cli_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

int cli_fail(const struct fp_error *err)
{
    cli_message("%s", err->message);
    return CLI_FAILED;
}

void cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'fencepost %s%s--help'.\n", cli.verb ? cli.verb->name : "", cli.verb ? " " : "");
    exit(CLI_FAILED);
}

void cli_progress(const char *doing, uint64_t done, uint64_t total, const char *unit)
{
    uint64_t now = now_ms();
    if (now < cli.next_progress_ms)
        return;
    if (!isatty(STDERR_FILENO)) {
        cli.next_progress_ms = UINT64_MAX;
        return;
    }
    cli.next_progress_ms = now + PROGRESS_INTERVAL_MS;
    cli.progress_shown = true;
    if (total)
        fprintf(stderr, "\r%s: %.0f%% of %" PRIu64 " %s\033[K", doing, 100.0 * (double)done / (double)total, total,
                unit);
    else
        fprintf(stderr, "\r%s: %" PRIu64 " %s\033[K", doing, done, unit);
}

void cli_progress_end(void)
{
    if (cli.progress_shown)
        fputs("\r\033[K", stderr);
    cli.progress_shown = false;
}
