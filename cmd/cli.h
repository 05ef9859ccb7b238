/* What all verbs share: options, help, messages, exit statuses and progress. */
#ifndef FP_CMD_CLI_H
#define FP_CMD_CLI_H
#include "lib/support/error.h"

#include <stddef.h>
#include <stdint.h>

enum cli_status { CLI_CLEAN, CLI_FINDINGS, CLI_FAILED, CLI_UNCHECKED };

/* Keys from here up have no short form. */
enum { CLI_LONG_ONLY = 256 };

struct cli_option {
    const char *name;     /* without the dashes; NULL ends a table */
    int key;              /* the short form's letter, or CLI_LONG_ONLY and up */
    const char *argument; /* its name in the help, or "a|b" for choices to complete; NULL if it takes none */
    const char *help;
};

struct cli_verb {
    const char *name;
    const char *summary;  /* one line, with no full stop */
    const char *operands; /* for the usage line */
    const char *examples; /* whole lines, each indented by two spaces */
    const char *details;  /* whole lines to end the help with, or NULL */
    /* Without --help, which every verb has. Either may be NULL. */
    const struct cli_option *options, *shared_options;
    /* Further tables, in a list that ends in NULL; or NULL. Of two options with one name, the earlier stands. */
    const struct cli_option *const *more_options;
    bool options_first; /* the first operand ends the options */
    /* argv[0] is the verb. Returns the exit status. */
    int (*run)(int argc, char **argv);
};

/* Runs a verb: the functions below then refer to it. */
int cli_run(const struct cli_verb *verb, int argc, char **argv);

/* The key of the next option, with its argument in *value. After the last it returns 0, and the operands start at
 * argv[optind]. It ends the process after --help, and on bad usage. */
int cli_next_option(int argc, char **argv, const char **value);

/* These end the process with a usage error if `value` does not fit. `option` is as the user writes it: "--format". */
uint64_t cli_number(const char *option, const char *value, uint64_t least, uint64_t most);
/* The index of `value` in `names`, in any letter case. NULL entries are skipped. */
unsigned cli_choice(const char *option, const char *value, const char *const *names, size_t count);
/* Applies --threads. */
void cli_threads(const char *value);
/* Applies --memory-limit. */
void cli_memory_limit(const char *value);
#define CLI_MEMORY_LIMIT_HELP "use at most SIZE, such as 512M or 4G (default: half of the memory allowed)"

/* Messages go to standard error as one line, whatever bytes the arguments hold. */
void cli_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints the message, and returns CLI_FAILED. */
int cli_fail(const struct fp_error *err);
/* Prints the message and where to find help, and exits with CLI_FAILED. */
_Noreturn void cli_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* If standard error is a terminal, shows a line there once the verb has run for half a second, and redraws it at
 * most ten times a second. `total` is 0 if unknown; `unit` is a plural. One thread at a time. */
void cli_progress(const char *doing, uint64_t done, uint64_t total, const char *unit);
/* Erases that line. Messages and the end of the verb do so too. */
void cli_progress_end(void);

#endif
