/* Picks the verb. */
#include "cmd/cli.h"
#include "lib/support/limit.h"
#include "lib/support/memory.h"
#include "lib/text/json.h"

#include <errno.h>

/* In the order of the help. Each is defined in the file of its name, as cli_NAME. */
// clang-format off
#define EACH_VERB(VERB) \
    VERB(check) \
    VERB(record) \
    VERB(doctor) \
    \
    VERB(analyze) \
    VERB(explain) \
    VERB(diff) \
    VERB(merge) \
    VERB(info) \
    \
    VERB(stats) \
    \
    VERB(convert)

// clang-format on

#define DECLARE(name) extern const struct cli_verb cli_##name;
#define LIST(name) &cli_##name,
EACH_VERB(DECLARE)
static const struct cli_verb *const verbs[] = {EACH_VERB(LIST) NULL};

static void print_help(FILE *out)
{
    fputs("Finds data races, and fences that are wider than needed, in CUDA programs.\n\n"
          "Usage: fencepost COMMAND [OPTION]... [ARGUMENT]...\n\n"
          "Examples:\n"
          "  fencepost check --emulate -- ./app\n"
          "  fencepost record -o app.fpt -- ./app\n"
          "  fencepost analyze --format text app.fpt\n\n"
          "Commands:\n",
          out);
    for (const struct cli_verb *const *verb = verbs; *verb; verb++)
        fprintf(out, "  %-9s%s\n", (*verb)->name, (*verb)->summary);
    fputs("\n'fencepost COMMAND --help' describes one, and 'fencepost --version' gives the version.\n", out);
}

/* How many letters two words share at their starts and their ends: most typing errors leave those. */
static size_t likeness(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b), shorter = FP_MIN(a_length, b_length), start = 0, end = 0;
    while (start < shorter && a[start] == b[start])
        start++;
    while (start + end < shorter && a[a_length - end - 1] == b[b_length - end - 1])
        end++;
    return start + end;
}

static const struct cli_verb *find_verb(const char *name)
{
    const char *nearest = NULL;
    for (const struct cli_verb *const *verb = verbs; *verb; verb++) {
        const char *known = (*verb)->name;
        if (strcmp(known, name) == 0)
            return *verb;
        if (2 * likeness(known, name) >= strlen(known) && (!nearest || likeness(known, name) > likeness(nearest, name)))
            nearest = known;
    }
    if (nearest)
        cli_usage_error("unknown command '%s'; did you mean '%s'?", name, nearest);
    cli_usage_error("unknown command '%s'", name);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return CLI_FAILED;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("fencepost " FP_VERSION);
        return CLI_CLEAN;
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 && strcmp(argv[1], "help") != 0)
        return cli_run(find_verb(argv[1]), argc - 1, argv + 1);
    if (argc > 2)
        return cli_run(find_verb(argv[2]), 2, (char *[]){argv[2], "--help", NULL});
    print_help(stdout);
    return CLI_CLEAN;
}

int main(int argc, char **argv)
{
    fp_memory_tune();
    fp_set_memory_limit(0);
    fp_json_init();
    int status = dispatch(argc, argv);
    /* A reader that has seen enough, such as head, is no failure. */
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && status != CLI_FAILED) {
        cli_message("cannot write to standard output: %s", strerror(errno));
        return CLI_FAILED;
    }
    return status;
}
