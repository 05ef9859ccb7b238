#include "lib/tracer/recorder/cache.h"

#include "lib/tracer/key.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { ARRAYS = 4, UNUSED_SECONDS = 14 * 24 * 3600 };

/* A file is this header and then its arrays. */
struct header {
    struct fp_cache_key check; /* of its key and all that follows */
    uint64_t extra, sizes[ARRAYS];
};

struct entry {
    uint64_t extra;
    struct iovec arrays[ARRAYS];
};

// clang-format off
#define ARRAY_OF(vec) {(vec).at, (vec).count * sizeof *(vec).at}
// clang-format on
#define TAKE_ARRAY(vec, array) \
    ((vec).at = (array).iov_base, (vec).capacity = (vec).count = (array).iov_len / sizeof *(vec).at)

/* Looking at every file takes longer than a small run, so this is done only when a module is new. */
static void remove_unused(int folder)
{
    DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_CLOEXEC));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct stat file;
        if (fstatat(folder, entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(file.st_mode) &&
            file.st_mtime < time(NULL) - UNUSED_SECONDS)
            unlinkat(folder, entry->d_name, 0);
    }
    if (listing)
        closedir(listing);
}

/* Its files are code that will be run, so a folder that anyone else can write to is not used. */
static int open_folder(void)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!(base && *base == '/') && !(home && *home == '/'))
        return -1;
    char *parent = base && *base == '/' ? fp_copy_string(base) : fp_format("%s/.cache", home);
    char *path = fp_format("%s/fencepost", parent);
    mkdir(parent, 0700);
    mkdir(path, 0700);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    free(parent);
    free(path);
    struct stat status;
    if (folder < 0 || (fstat(folder, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 077)))
        return folder;
    close(folder);
    return -1;
}

void fp_cache_open(struct fp_cache *cache, bool enabled)
{
    struct stat self;
    *cache = (struct fp_cache){.folder = enabled && stat("/proc/self/exe", &self) == 0 ? open_folder() : -1};
    if (cache->folder < 0)
        return;
    int64_t identity[] = {self.st_size, self.st_mtim.tv_sec, self.st_mtim.tv_nsec};
    fp_key_add(&cache->build, identity, sizeof identity);
}

void fp_cache_close(struct fp_cache *cache)
{
    if (cache->folder >= 0)
        close(cache->folder);
}

static struct header header_of(struct fp_cache_key key, const struct entry *entry)
{
    struct header header = {.check = key, .extra = entry->extra};
    fp_key_add(&header.check, &entry->extra, sizeof entry->extra);
    for (unsigned i = 0; i < ARRAYS; i++) {
        header.sizes[i] = entry->arrays[i].iov_len;
        fp_key_add(&header.check, entry->arrays[i].iov_base, entry->arrays[i].iov_len);
    }
    return header;
}

static char *name_of(const struct fp_cache *cache, struct fp_cache_key key)
{
    fp_key_add(&key, &cache->build, sizeof cache->build);
    return fp_format("%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

static void save(const struct fp_cache *cache, struct fp_cache_key key, const struct entry *entry)
{
    if (cache->folder < 0)
        return;
    char *name = name_of(cache, key), *temporary = fp_format("%s.%d", name, (int)getpid());
    struct header header = header_of(key, entry);
    int fd = openat(cache->folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        /* A short write fails the check when the file is loaded. */
        bool written = write(fd, &header, sizeof header) > 0 && writev(fd, entry->arrays, ARRAYS) >= 0;
        if (close(fd) != 0 || !written || renameat(cache->folder, temporary, cache->folder, name) != 0)
            unlinkat(cache->folder, temporary, 0);
    }
    free(temporary);
    free(name);
}

static bool read_entry(int fd, struct fp_cache_key key, struct entry *entry)
{
    struct header header;
    struct stat file;
    if (fstat(fd, &file) != 0 || read(fd, &header, sizeof header) != sizeof header)
        return false;
    entry->extra = header.extra;
    for (unsigned i = 0; i < ARRAYS; i++) {
        if (header.sizes[i] > (uint64_t)file.st_size)
            return false;
        entry->arrays[i] = (struct iovec){fp_alloc(header.sizes[i], 1), header.sizes[i]};
    }
    if (readv(fd, entry->arrays, ARRAYS) < 0)
        return false;
    struct header expected = header_of(key, entry);
    return memcmp(&header, &expected, sizeof header) == 0;
}

static bool load(const struct fp_cache *cache, struct fp_cache_key key, struct entry *entry)
{
    char *name = name_of(cache, key);
    int fd = cache->folder < 0 ? -1 : openat(cache->folder, name, O_RDONLY | O_CLOEXEC);
    free(name);
    *entry = (struct entry){0};
    if (fd < 0)
        return false;
    bool ok = read_entry(fd, key, entry);
    futimens(fd, NULL);
    close(fd);
    for (unsigned i = 0; i < ARRAYS && !ok; i++)
        free(entry->arrays[i].iov_base);
    return ok;
}

bool fp_cache_load_sites(const struct fp_cache *cache, struct fp_cache_key key, struct fp_site_table *table)
{
    struct entry entry;
    if (!load(cache, key, &entry))
        return false;
    TAKE_ARRAY(table->sites, entry.arrays[0]);
    TAKE_ARRAY(table->frames, entry.arrays[1]);
    TAKE_ARRAY(table->strings, entry.arrays[2]);
    free(entry.arrays[3].iov_base);
    return true;
}

void fp_cache_save_sites(const struct fp_cache *cache, struct fp_cache_key key, const struct fp_site_table *table)
{
    if (cache->folder >= 0)
        remove_unused(cache->folder);
    save(cache, key, &(struct entry){0, {ARRAY_OF(table->sites), ARRAY_OF(table->frames), ARRAY_OF(table->strings)}});
}

bool fp_cache_load_kernel(const struct fp_cache *cache, struct fp_cache_key key, struct fp_prepared *kernel)
{
    struct entry entry;
    if (!load(cache, key, &entry))
        return false;
    kernel->traits = (uint32_t)entry.extra;
    TAKE_ARRAY(kernel->code, entry.arrays[0]);
    TAKE_ARRAY(kernel->variables, entry.arrays[1]);
    TAKE_ARRAY(kernel->parameters, entry.arrays[2]);
    TAKE_ARRAY(kernel->sites, entry.arrays[3]);
    return true;
}

void fp_cache_save_kernel(const struct fp_cache *cache, struct fp_cache_key key, const struct fp_prepared *kernel)
{
    struct entry entry = {
        kernel->traits,
        {ARRAY_OF(kernel->code), ARRAY_OF(kernel->variables), ARRAY_OF(kernel->parameters), ARRAY_OF(kernel->sites)}};
    save(cache, key, &entry);
}
