#include "lib/support/limit.h"

#include "lib/support/memory.h"

#include <ctype.h>
#include <limits.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

/* Finding the default takes as long as analyzing a small trace, so it is put off until a run needs this much. */
enum { SURELY_ALLOWED = 64 << 20 };
/* The heap gets one part in this many. The rest is for its waste, and for the pages of spilled blocks. */
enum { HEAP_PARTS = 2 };

static _Atomic uint64_t limit = UINT64_MAX; /* 0 until the default has been found */
/* What may be allocated before the heap is measured again, which is slow. */
static _Atomic int64_t credit;

void fp_set_memory_limit(uint64_t bytes)
{
    limit = bytes;
    credit = 0;
}

/* A cgroup is bound by each of its ancestors too. `group` is cut down as it is read. */
static uint64_t cgroup_limit(const char *mount, char *group, const char *name)
{
    uint64_t least = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[PATH_MAX], text[32];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
        FILE *file = fopen(path, "re");
        if (file && fgets(text, sizeof text, file) && isdigit((unsigned char)*text))
            least = FP_MIN(least, strtoull(text, NULL, 10));
        if (file)
            fclose(file);
    }
    return least;
}

static uint64_t allowed_by_cgroups(void)
{
    static const char version_1[] = ":memory:", version_2[] = "0::";
    uint64_t least = UINT64_MAX;
    char line[PATH_MAX / 2];
    FILE *groups = fopen("/proc/self/cgroup", "re");
    while (groups && fgets(line, sizeof line, groups)) {
        char *controller = strstr(line, version_1);
        uint64_t bytes = UINT64_MAX;
        if (controller)
            bytes = cgroup_limit("/sys/fs/cgroup/memory", controller + strlen(version_1), "memory.limit_in_bytes");
        else if (strncmp(line, version_2, strlen(version_2)) == 0)
            bytes = cgroup_limit("/sys/fs/cgroup", line + strlen(version_2), "memory.max");
        least = FP_MIN(least, bytes);
    }
    if (groups)
        fclose(groups);
    return least;
}

static uint64_t allowed_by(int resource)
{
    struct rlimit allowed;
    return getrlimit(resource, &allowed) == 0 ? allowed.rlim_cur : UINT64_MAX;
}

uint64_t fp_memory_limit(void)
{
    if (!limit) {
        uint64_t allowed[] = {(uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE), allowed_by_cgroups(),
                              allowed_by(RLIMIT_AS), allowed_by(RLIMIT_DATA)};
        limit = FP_MIN(FP_MIN(allowed[0], allowed[1]), FP_MIN(allowed[2], allowed[3])) / 2 + 1;
    }
    return limit;
}

uint64_t fp_memory_share(uint64_t wanted, unsigned parts)
{
    uint64_t share = (!limit && wanted <= SURELY_ALLOWED / parts ? SURELY_ALLOWED : fp_memory_limit()) / parts;
    return FP_MAX(FP_MIN(wanted, share), 1);
}

bool fp_heap_has_room(size_t bytes)
{
    enum { MEASUREMENTS = 8 };
    if (limit == UINT64_MAX || atomic_fetch_sub(&credit, (int64_t)bytes) >= (int64_t)bytes)
        return true;
    struct mallinfo2 heap = mallinfo2();
    uint64_t needed = heap.uordblks + heap.hblkhd + bytes;
    uint64_t share = fp_memory_share(2 * needed + heap.fordblks, HEAP_PARTS);
    /* Freed blocks stay resident until they are given back. */
    if (needed + heap.fordblks > share && heap.fordblks > share / MEASUREMENTS)
        malloc_trim(0);
    credit = needed > share ? 0 : (int64_t)FP_MIN(share - needed, fp_memory_share(share, MEASUREMENTS));
    return needed <= share;
}

bool fp_parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "KMGT";
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double size = strtod(text, &end);
    if (!digits || end != text + digits)
        return false;
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        size *= (double)(1ULL << 10 * (unit - units + 1));
        end += 1 + (strcasecmp(end + 1, "iB") == 0);
    }
    if ((*end && strcasecmp(end, "B") != 0) || size < 1 || size > 0x1p62)
        return false;
    *bytes = (uint64_t)size;
    return true;
}
