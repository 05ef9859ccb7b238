#include "lib/io/inputs.h"

#include "lib/support/map.h"

#include <pthread.h>
#include <sys/stat.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fp_map inputs; /* by inode and device */

void fp_note_input(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    pthread_mutex_lock(&lock);
    *fp_map_slot(&inputs, file.st_ino, (uint32_t)file.st_dev) = 1;
    pthread_mutex_unlock(&lock);
}

bool fp_is_input(const char *path)
{
    struct stat file;
    pthread_mutex_lock(&lock);
    bool found = stat(path, &file) == 0 && fp_map_get(&inputs, file.st_ino, (uint32_t)file.st_dev);
    pthread_mutex_unlock(&lock);
    return found;
}
