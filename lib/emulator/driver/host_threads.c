#include "lib/emulator/driver/host_threads.h"

#include "lib/support/memory.h"
#include "lib/support/parallel.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>

enum { NAME_BYTES = 16 };

void fp_start_own_thread(void *(*main)(void *))
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, main, NULL) != 0)
        fp_out_of_memory();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(thread, FP_WORKER_NAME);
    pthread_detach(thread);
}

bool fp_is_own_thread(void)
{
    char name[NAME_BYTES];
    return pthread_getname_np(pthread_self(), name, sizeof name) == 0 && strcmp(name, FP_WORKER_NAME) == 0;
}

size_t fp_program_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return SIZE_MAX;
    size_t count = 0;
    for (const struct dirent *task; (task = readdir(tasks));) {
        char path[PATH_MAX], name[NAME_BYTES + 1] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = *task->d_name == '.' ? NULL : fopen(path, "re");
        if (!file)
            continue;
        count += !fgets(name, sizeof name, file) || strcmp(name, FP_WORKER_NAME "\n") != 0;
        fclose(file);
    }
    closedir(tasks);
    return count;
}
