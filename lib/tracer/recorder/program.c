#include "lib/tracer/recorder/program.h"

#include "lib/emulator/gpus.h"
#include "lib/support/memory.h"
#include "lib/support/parallel.h"
#include "lib/tracer/protocol.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* A folder of this user's alone, with the socket in it. */
struct meeting {
    char *folder, *socket;
    char *libraries, *link; /* where the tracer is, and a link to there if the dynamic linker could not be told that */
    const struct fp_emulator_choice *emulator;
    int listener;
};

#define LOADER "emulator/libfencepost-loader.so"

/* The folder that holds the file. */
static char *find_libraries(const char *file, struct fp_error *err)
{
    static const char *const folders[] = {".", FP_LIBRARY_FROM_COMMAND};
    char *command = realpath("/proc/self/exe", NULL), *found = NULL;
    const char *home = command ? dirname(command) : ".";
    for (size_t i = 0; i < FP_COUNT(folders) && !found; i++) {
        char *folder = fp_format("%s/%s", home, folders[i]), *path = fp_format("%s/%s", folder, file);
        found = access(path, R_OK) == 0 ? realpath(folder, NULL) : NULL;
        free(path);
        free(folder);
    }
    if (!found)
        fp_fail(err, "cannot find %s in %s or in %s/%s", file, home, home, FP_LIBRARY_FROM_COMMAND);
    free(command);
    return found;
}

char *fp_find_installed(const char *file, struct fp_error *err)
{
    char *folder = find_libraries(file, err), *path = folder ? fp_format("%s/%s", folder, file) : NULL;
    free(folder);
    return path;
}

static void close_meeting(struct meeting *meeting)
{
    if (meeting->listener >= 0)
        close(meeting->listener);
    char *paths[] = {meeting->socket, meeting->link, meeting->folder};
    for (size_t i = 0; i < FP_COUNT(paths); i++) {
        if (paths[i])
            remove(paths[i]);
        free(paths[i]);
    }
    free(meeting->libraries);
}

static bool open_meeting(struct meeting *meeting, const struct fp_emulator_choice *emulator, struct fp_error *err)
{
    *meeting = (struct meeting){
        .listener = -1, .emulator = emulator, .libraries = find_libraries(emulator ? LOADER : FP_LIBRARY_NAME, err)};
    if (!meeting->libraries)
        return false;
    /* A socket's path is short, and LD_PRELOAD has no way to quote a space or a colon. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *base = getenv("TMPDIR");
    if (!base || *base != '/' || strlen(base) > sizeof address.sun_path / 2 || strpbrk(base, " :"))
        base = "/tmp";
    meeting->folder = fp_format("%s/fencepost-XXXXXX", base);
    if (!mkdtemp(meeting->folder))
        return fp_fail(err, "cannot make a folder in %s: %s", base, strerror(errno));
    meeting->socket = fp_format("%s/socket", meeting->folder);
    if (strpbrk(meeting->libraries, " :"))
        meeting->link = fp_format("%s/libraries", meeting->folder);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", meeting->socket);
    meeting->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (meeting->listener < 0 || bind(meeting->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(meeting->listener, SOMAXCONN) != 0 || (meeting->link && symlink(meeting->libraries, meeting->link) != 0))
        return fp_fail(err, "cannot set up %s: %s", meeting->folder, strerror(errno));
    return true;
}

enum place { FIRST, LAST };

/* To a list with colons between its items. */
static void add_to_variable(const char *name, enum place place, const char *item)
{
    const char *old = getenv(name);
    char *value = old && *old ? fp_format("%s:%s", place == FIRST ? item : old, place == FIRST ? old : item)
                              : fp_copy_string(item);
    setenv(name, value, 1);
    free(value);
}

/* This and set_environment run just before an exec, and free nothing. */
static void choose_emulator(const struct fp_emulator_choice *emulator, const char *libraries)
{
    add_to_variable("LD_AUDIT", FIRST, fp_format("%s/" LOADER, libraries));
    setenv(FP_ARCH_VARIABLE, emulator->arch, 1);
    unsetenv(FP_SEED_VARIABLE);
    if (emulator->seeded)
        setenv(FP_SEED_VARIABLE, fp_format("%" PRIu64, emulator->seed), 1);
    /* Triton compiles its launcher as it runs, and must find a driver to link it to. */
    setenv("TRITON_LIBCUDA_PATH", fp_format("%s/emulator", libraries), 1);
}

static void set_environment(const struct meeting *meeting)
{
    const char *libraries = meeting->link ? meeting->link : meeting->libraries;
    /* An earlier library that wraps dlsym would hide the program's lookups from the tracer. */
    add_to_variable("LD_PRELOAD", FIRST, fp_format("%s/" FP_LIBRARY_NAME, libraries));
    setenv(FP_SOCKET_VARIABLE, meeting->socket, 1);
    if (meeting->emulator)
        choose_emulator(meeting->emulator, libraries);
    /* A program built with AddressSanitizer refuses to start behind a preloaded library. */
    add_to_variable("ASAN_OPTIONS", LAST, "verify_asan_link_order=0");
    /* CuPy's cache on disk holds machine code without PTX. */
    setenv("CUPY_CACHE_IN_MEMORY", "1", 0);
}

/* The signal state that the program would have inherited. */
struct inherited {
    sigset_t mask;
    struct sigaction child_action;
};

/* Returns 0, or why it failed. */
static int start_program(char **argv, const struct meeting *meeting, const struct inherited *inherited, pid_t *pid)
{
    int outcome[2], cause = 0;
    if (pipe2(outcome, O_CLOEXEC) != 0)
        return errno;
    *pid = fork();
    if (*pid == 0) {
        set_environment(meeting);
        sigaction(SIGCHLD, &inherited->child_action, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvp(argv[0], argv);
        cause = errno;
        _exit(write(outcome[1], &cause, sizeof cause) < 0 ? EXIT_FAILURE : NOT_FOUND);
    }
    cause = *pid < 0 ? errno : 0;
    close(outcome[1]);
    if (*pid > 0 && read(outcome[0], &cause, sizeof cause) > 0)
        waitpid(*pid, NULL, 0);
    close(outcome[0]);
    return cause;
}

static _Noreturn void be_server(fp_serve *serve, void *context, struct meeting *meeting, int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    int status = serve(context, meeting->listener, lifeline);
    close_meeting(meeting);
    exit(status);
}

/* Returns false if a signal came first. A signal from the terminal has reached the program by itself. */
static bool await(pid_t pid, const sigset_t *signals, bool pass_on, int *status)
{
    while (waitpid(pid, status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(signals, &signal) < 0 || signal.si_signo == SIGCHLD)
            continue;
        if (!pass_on)
            return false;
        if (signal.si_signo == SIGALRM || (signal.si_code != SI_KERNEL && signal.si_pid != pid))
            kill(pid, signal.si_signo);
    }
    return true;
}

static void take_signals(sigset_t *signals, struct inherited *inherited)
{
    sigemptyset(signals);
    sigaddset(signals, SIGCHLD);
    for (size_t i = 0; i < FP_COUNT(passed_on); i++)
        sigaddset(signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, signals, &inherited->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->child_action);
}

static void tell(int lifeline, const struct fp_program_end *end)
{
    send(lifeline, end, sizeof *end, MSG_NOSIGNAL);
}

static bool run_beside(char **argv, const struct meeting *meeting, int lifeline, const sigset_t *signals,
                       const struct inherited *inherited, struct fp_program_end *end, struct fp_error *err)
{
    int cause = start_program(argv, meeting, inherited, &end->pid);
    if (cause) {
        end->status = W_EXITCODE(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE, 0);
    } else {
        tell(lifeline, end);
        await(end->pid, signals, true, &end->status);
    }
    end->ended = true;
    tell(lifeline, end);
    /* One that was meant for the program must not be taken as a wish to stop waiting for the rest. */
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
    return !cause || fp_fail(err, "cannot run %s: %s", argv[0], strerror(cause));
}

bool fp_run_program(char **argv, const struct fp_emulator_choice *emulator, fp_serve *serve, void *context,
                    struct fp_program_end *end, int *served, struct fp_error *err)
{
    struct meeting meeting;
    struct inherited inherited;
    sigset_t signals;
    int lifeline[2];
    pid_t server = -1;
    *end = (struct fp_program_end){0};
    fp_stop_workers();
    take_signals(&signals, &inherited);
    bool ok = open_meeting(&meeting, emulator, err);
    if (ok && (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, lifeline) != 0 || (server = fork()) < 0))
        ok = fp_fail(err, "cannot start a process: %s", strerror(errno));
    if (server == 0) {
        close(lifeline[0]);
        be_server(serve, context, &meeting, lifeline[1]);
    }
    if (server > 0) {
        /* If the server dies, the program must find nobody listening. */
        close(lifeline[1]);
        close(meeting.listener);
        meeting.listener = -1;
        ok = run_beside(argv, &meeting, lifeline[0], &signals, &inherited, end, err);
        while (!await(server, &signals, false, served))
            shutdown(lifeline[0], SHUT_WR);
        close(lifeline[0]);
    }
    close_meeting(&meeting);
    return ok;
}

void fp_die_by_signal(int signal_number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    /* The program has left its own core, if any. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(signal_number);
    _exit(128 + signal_number);
}

const char *fp_why_no_gpu(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return "no NVIDIA driver is installed (libcuda.so.1 cannot be loaded)";
    int (*initialize)(unsigned) = (int (*)(unsigned))dlsym(driver, "cuInit");
    int (*count_devices)(int *) = (int (*)(int *))dlsym(driver, "cuDeviceGetCount");
    int count = 0;
    if (!initialize || !count_devices || initialize(0) != 0 || count_devices(&count) != 0 || !count)
        return "the NVIDIA driver finds no GPU";
    return NULL;
}
