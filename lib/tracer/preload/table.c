#include "lib/tracer/preload/table.h"

#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct item {
    enum fp_key kind;
    uintptr_t handle;
    const char *name;
    void *value;
};

static void *root;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void fp_lock(void)
{
    pthread_mutex_lock(&lock);
}

void fp_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static int compare(const void *first, const void *second)
{
    const struct item *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->handle != b->handle)
        return a->handle < b->handle ? -1 : 1;
    return a->name ? strcmp(a->name, b->name) : 0;
}

void *fp_table_get(enum fp_key kind, const void *handle, const char *name)
{
    fp_lock();
    struct item **found = tfind(&(struct item){kind, (uintptr_t)handle, name, NULL}, &root, compare);
    void *value = found ? (*found)->value : NULL;
    fp_unlock();
    return value;
}

void fp_table_set(enum fp_key kind, const void *handle, const char *name, void *value)
{
    struct item wanted = {kind, (uintptr_t)handle, name, value}, *added = value ? malloc(sizeof *added) : NULL;
    fp_lock();
    struct item **found = tfind(&wanted, &root, compare), *old = found ? *found : NULL;
    if (old)
        tdelete(old, &root, compare);
    free(old);
    if (added) {
        *added = wanted;
        if (!tsearch(added, &root, compare))
            free(added);
    }
    fp_unlock();
}
