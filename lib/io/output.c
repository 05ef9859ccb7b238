#include "lib/io/output.h"

#include "lib/io/inputs.h"
#include "lib/io/path.h"
#include "lib/support/assert.h"
#include "lib/support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char *temporary_name(const char *target, int fd)
{
    char name[64];
    snprintf(name, sizeof name, ".fencepost-%d-%lx-%d", (int)getpid(), (unsigned long)time(NULL), fd);
    return fp_path_beside(target, name);
}

/* A file without a name leaves nothing behind if the process is killed, but not every file system has them. */
static int create_temporary(struct fp_output *output)
{
    char *folder = fp_path_beside(output->target, ".");
    int fd = access("/proc/self/fd", X_OK) == 0 ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666) : -1;
    free(folder);
    if (fd >= 0)
        return fd;
    char *name = temporary_name(output->target, -1);
    fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (fd >= 0)
        output->temporary = name;
    else
        free(name);
    return fd;
}

static bool name_temporary(struct fp_output *output)
{
    char link[64], *name = temporary_name(output->target, fileno(output->file));
    snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(output->file));
    if (linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) != 0) {
        free(name);
        return false;
    }
    output->temporary = name;
    return true;
}

static bool give_up(struct fp_output *output, struct fp_error *err)
{
    fp_fail(err, "%s: cannot write it: %s", output->name, strerror(errno ? errno : EIO));
    fp_output_abandon(output);
    return false;
}

static bool is_open_as(const struct stat *file, int fd)
{
    struct stat open_file;
    return fstat(fd, &open_file) == 0 && open_file.st_dev == file->st_dev && open_file.st_ino == file->st_ino;
}

/* The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or -1. The shell has opened that file, and
 * has said whether to append to it. */
static int inherited_descriptor(const char *path, const struct stat *file)
{
    if (fp_name_matches("/@(dev|proc/*)/fd/+([0-9])", path))
        return (int)FP_MIN(strtol(basename(path), NULL, 10), INT_MAX);
    return is_open_as(file, STDOUT_FILENO) ? STDOUT_FILENO : is_open_as(file, STDERR_FILENO) ? STDERR_FILENO : -1;
}

static int open_descriptor(const char *path, struct fp_output *output)
{
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    if (exists && !S_ISREG(earlier.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    int inherited = exists ? inherited_descriptor(path, &earlier) : -1;
    if (inherited >= 0 && is_open_as(&earlier, inherited))
        return fcntl(inherited, F_DUPFD_CLOEXEC, 0);
    if (exists && access(path, W_OK) != 0)
        return -1;
    /* Through a symbolic link it is the file that is replaced, not the link. */
    output->target = exists ? realpath(path, NULL) : fp_copy_string(path);
    int fd = output->target ? create_temporary(output) : -1;
    if (fd >= 0 && exists)
        fchmod(fd, earlier.st_mode & 0777);
    return fd;
}

static bool refuse_input(struct fp_output *output, struct fp_error *err)
{
    fp_fail(err, "%s is an input, and the output would replace it; choose another name", output->name);
    fp_output_abandon(output);
    return false;
}

bool fp_output_open(const char *path, struct fp_output *output, struct fp_error *err)
{
    if (strcmp(path, "-") == 0) {
        *output = (struct fp_output){.file = stdout, .name = "standard output"};
        return true;
    }
    *output = (struct fp_output){.name = path};
    if (fp_is_input(path))
        return refuse_input(output, err);
    int fd = open_descriptor(path, output);
    if (fd < 0)
        return give_up(output, err);
    output->file = fdopen(fd, "w");
    if (!output->file)
        fp_out_of_memory();
    return true;
}

bool fp_output_commit(struct fp_output *output, struct fp_error *err)
{
    FP_ASSERT(output->file);
    /* A reader that has seen enough, such as head, is no failure. */
    if ((fflush(output->file) != 0 || ferror(output->file)) && errno != EPIPE)
        return give_up(output, err);
    if (output->target && fp_is_input(output->target))
        return refuse_input(output, err);
    if (output->target && !output->temporary && !name_temporary(output))
        return give_up(output, err);
    FILE *file = output->file;
    output->file = NULL;
    if ((file != stdout && fclose(file) != 0) || (output->target && rename(output->temporary, output->target) != 0))
        return give_up(output, err);
    free(output->temporary);
    free(output->target);
    *output = (struct fp_output){.name = output->name};
    return true;
}

void fp_output_abandon(struct fp_output *output)
{
    if (output->file && output->file != stdout)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    *output = (struct fp_output){.name = output->name};
}

bool fp_output_replaces(const char *output_path, const char *input_path)
{
    struct stat input, output;
    int found = strcmp(input_path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(input_path, &input);
    return found == 0 && strcmp(output_path, "-") != 0 && stat(output_path, &output) == 0 && S_ISREG(output.st_mode) &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}
