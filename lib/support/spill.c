#include "lib/support/spill.h"

#include "lib/support/assert.h"
#include "lib/support/limit.h"
#include "lib/support/memory.h"
#include "lib/support/search.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MOST_BLOCKS = 60000 }; /* Linux allows a process 65,530 mappings */
enum { PAGE = 4096, DISK_LEFT_FREE = 256 << 20 };
/* With fewer resident bytes than the first, a run would do nothing but fault. */
enum { LEAST_RESIDENT = 16 << 20, EVICTION_STEP = 2 << 20, POLL_MICROSECONDS = 500 };

struct block {
    char *bytes;
    size_t size;
    uint64_t owner;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_blocks = PTHREAD_COND_INITIALIZER;
static struct block blocks[MOST_BLOCKS]; /* by address */
static _Atomic size_t block_count;

/* The first block that ends after the address. */
static size_t find(uintptr_t address)
{
    size_t i;
    FP_LOWER_BOUND(i, block_count, (uintptr_t)blocks[i].bytes + blocks[i].size <= address);
    return i;
}

/* `statm` is /proc/self/statm, which gives the pages in all, those resident, and those of them that are in files. */
static bool is_over_limit(int statm)
{
    char text[128] = "", *at = text;
    if (pread(statm, text, sizeof text - 1, 0) <= 0)
        return false;
    uint64_t bytes[3];
    for (size_t i = 0; i < FP_COUNT(bytes); i++)
        bytes[i] = strtoull(at, &at, 10) * (uint64_t)getpagesize();
    return bytes[1] > fp_memory_limit() / 4 * 3 && bytes[2] > LEAST_RESIDENT;
}

/* Goes round the blocks as the hand of a clock does, and so unmaps first what has been mapped longest. */
static void *evict_pages(void *unused)
{
    (void)unused;
    int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    for (uintptr_t hand = 0;; usleep(POLL_MICROSECONDS)) {
        pthread_mutex_lock(&lock);
        while (!block_count)
            pthread_cond_wait(&has_blocks, &lock);
        for (int laps = 0; laps < 2 && is_over_limit(statm);) {
            const struct block *block = &blocks[find(hand)];
            if (block == blocks + block_count) {
                block = blocks;
                hand = 0;
                laps++;
            }
            size_t offset = FP_MAX(hand, (uintptr_t)block->bytes) - (uintptr_t)block->bytes;
            size_t size = FP_MIN(block->size - offset, EVICTION_STEP);
            madvise(block->bytes + offset, size, MADV_DONTNEED);
            hand = (uintptr_t)block->bytes + offset + size;
        }
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void start_evicting(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, evict_pages, NULL) == 0)
        pthread_detach(thread);
}

/* The room is taken now: a write to a mapping that finds the disk full would kill the process. */
static void *map_temporary_file(size_t bytes)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/fencepost-XXXXXX", folder && *folder ? folder : "/var/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return MAP_FAILED;
    unlink(path);
    struct statvfs disk;
    bool has_room = fstatvfs(fd, &disk) == 0 && disk.f_bavail * disk.f_frsize > bytes + DISK_LEFT_FREE &&
                    posix_fallocate(fd, 0, (off_t)bytes) == 0;
    void *mapping = has_room ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    close(fd);
    return mapping;
}

void *fp_spill_alloc(size_t bytes, uint64_t owner)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char *mapping = map_temporary_file(bytes);
    if (mapping == MAP_FAILED)
        return NULL;
    pthread_once(&once, start_evicting);
    pthread_mutex_lock(&lock);
    bool listed = block_count < MOST_BLOCKS;
    if (listed) {
        size_t i = find((uintptr_t)mapping);
        memmove(&blocks[i + 1], &blocks[i], (block_count++ - i) * sizeof *blocks);
        blocks[i] = (struct block){mapping, bytes, owner};
        pthread_cond_signal(&has_blocks);
    } else {
        munmap(mapping, bytes);
    }
    pthread_mutex_unlock(&lock);
    return listed ? mapping : NULL;
}

size_t fp_spill_size(const void *block)
{
    if (!block || (uintptr_t)block % PAGE || !block_count)
        return 0;
    pthread_mutex_lock(&lock);
    size_t i = find((uintptr_t)block), size = i < block_count && blocks[i].bytes == block ? blocks[i].size : 0;
    pthread_mutex_unlock(&lock);
    return size;
}

static void remove_block(size_t i)
{
    FP_ASSERT(i < block_count);
    munmap(blocks[i].bytes, blocks[i].size);
    memmove(&blocks[i], &blocks[i + 1], (--block_count - i) * sizeof *blocks);
}

void fp_spill_free_all(uint64_t owner)
{
    pthread_mutex_lock(&lock);
    for (size_t i = block_count; i--;)
        if (blocks[i].owner == owner)
            remove_block(i);
    pthread_mutex_unlock(&lock);
}

/* The linker's --wrap=free chooses these two names. */
void heap_free(void *block) __asm__("__real_free");
void fp_free_any(void *block) __asm__("__wrap_free");

void fp_free_any(void *block)
{
    if (!block)
        return;
    if (!block_count || !fp_spill_size(block)) {
        heap_free(block);
        return;
    }
    pthread_mutex_lock(&lock);
    remove_block(find((uintptr_t)block));
    pthread_mutex_unlock(&lock);
}
