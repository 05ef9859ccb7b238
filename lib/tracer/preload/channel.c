#include "lib/tracer/preload/channel.h"

#include "lib/tracer/preload/driver.h"
#include "lib/tracer/preload/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    /* Out of the way of the numbers that programs expect to get. */
    LOWEST_DESCRIPTOR = 500,
    MOST_STRINGS = 4,
};

static struct {
    pthread_mutex_t lock;
    pthread_once_t once;
    struct sockaddr_un address;
    int socket;
    pid_t owner;
    struct fp_emulation emulation;
    struct fp_session_page *page;
    void (*_Atomic on_loss)(void);
} channel = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_ONCE_INIT, {.sun_family = AF_UNIX}, .socket = -1};

static bool send_parts(struct iovec *parts, size_t count)
{
    while (count) {
        ssize_t sent = sendmsg(channel.socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = count}, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        for (; count && sent >= (ssize_t)parts->iov_len; parts++, count--)
            sent -= (ssize_t)parts->iov_len;
        if (count && sent > 0)
            *parts = (struct iovec){(char *)parts->iov_base + sent, parts->iov_len - (size_t)sent};
    }
    return true;
}

static bool send_message(struct fp_message *message, const char *const *strings)
{
    struct iovec parts[1 + MOST_STRINGS] = {{message, sizeof *message}};
    size_t count = 1;
    for (; strings && *strings && count <= MOST_STRINGS; strings++) {
        parts[count] = (struct iovec){(void *)*strings, strlen(*strings) + 1};
        message->size += parts[count++].iov_len;
    }
    return send_parts(parts, count);
}

/* With `to` NULL the bytes are dropped. */
static bool receive(void *to, size_t size, int *fd)
{
    char dropped[256];
    while (size) {
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *fd)];
        struct iovec part = {to ? to : dropped, to || size < sizeof dropped ? size : sizeof dropped};
        struct msghdr message = {
            .msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
        ssize_t got = recvmsg(channel.socket, &message, MSG_CMSG_CLOEXEC);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        if (CMSG_FIRSTHDR(&message))
            memcpy(fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof *fd);
        to = to ? (char *)to + got : NULL;
        size -= (size_t)got;
    }
    return true;
}

static struct fp_answer exchange(struct fp_message *message, const char *const *strings)
{
    struct fp_answer answer = {.fd = -1};
    if (!send_message(message, strings) || !receive(&answer.reply, sizeof answer.reply, &answer.fd))
        return (struct fp_answer){.fd = answer.fd};
    answer.bytes = calloc(answer.reply.size + 1, 1);
    if (receive(answer.bytes, answer.reply.size, &answer.fd) && answer.bytes)
        return answer;
    free(answer.bytes);
    return (struct fp_answer){.fd = answer.fd};
}

void *fp_map_answer(struct fp_answer *answer, size_t size)
{
    if (answer->fd < 0)
        return NULL;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, answer->fd, 0);
    close(answer->fd);
    answer->fd = -1;
    return memory == MAP_FAILED ? NULL : memory;
}

/* If `record` goes away, nobody empties the rings: kernels must not wait for that. */
static void *watch_record(void *unused)
{
    struct pollfd watched = {.fd = channel.socket, .events = POLLRDHUP};
    while (poll(&watched, 1, -1) < 0)
        continue;
    channel.page->stopped = true;
    void (*on_loss)(void) = channel.on_loss;
    if (on_loss)
        on_loss();
    return unused;
}

/* The program may clear its environment, so this runs at the start; but another library's start may come first. */
static void read_address(void)
{
    const char *path = getenv(FP_SOCKET_VARIABLE);
    if (path && !*channel.address.sun_path)
        snprintf(channel.address.sun_path, sizeof channel.address.sun_path, "%s", path);
}

/* The emulator never gives an address out again, so what it releases needs no word. */
static void note_emulators_memory(uint64_t address, uint64_t size, enum fp_memory memory)
{
    struct fp_event event = {FP_EVENT_ALLOC, .alloc = {.address = address, .size = size, .memory = memory}};
    pthread_mutex_lock(&channel.lock);
    if (size && channel.page)
        send_message(&(struct fp_message){FP_SAY_EVENT, .event = event}, NULL);
    pthread_mutex_unlock(&channel.lock);
}

static void connect_to_record(void)
{
    read_address();
    int low = *channel.address.sun_path ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    int high = fcntl(low, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (high >= 0)
        close(low);
    channel.socket = high >= 0 ? high : low;
    while (connect(channel.socket, (struct sockaddr *)&channel.address, sizeof channel.address) != 0)
        if (errno != EINTR)
            return;
    char name[256] = "";
    CUdevice device = 0;
    FP_CU(cuCtxGetDevice, &device);
    FP_CU(cuDeviceGetName, name, sizeof name - 1, device);
    if (fp_driver.fencepostEmulation)
        fp_driver.fencepostEmulation(&channel.emulation);
    struct fp_message hello = {FP_ASK_HELLO,
                               .device = {fp_sm_of(device), channel.emulation, fp_driver.fencepostWatchMemory != NULL}};
    struct fp_answer answer = exchange(&hello, (const char *[]){FP_VERSION, name, NULL});
    free(answer.bytes);
    channel.owner = getpid();
    channel.page = fp_map_answer(&answer, sizeof *channel.page);
    /* By this name the emulator knows a thread that never writes to what its kernels poll. */
    if (channel.page)
        fp_start_thread(watch_record, "fencepost-work");
    if (channel.page && fp_driver.fencepostWatchMemory)
        fp_driver.fencepostWatchMemory(note_emulators_memory);
}

const struct fp_session_page *fp_session(void)
{
    pthread_once(&channel.once, connect_to_record);
    return channel.page && !channel.page->stopped ? channel.page : NULL;
}

bool fp_is_connected(void)
{
    return channel.page;
}

bool fp_is_direct(void)
{
    return channel.emulation.direct;
}

void fp_say(struct fp_message message, const char *first, const char *second)
{
    if (!fp_session())
        return;
    pthread_mutex_lock(&channel.lock);
    send_message(&message, (const char *[]){first, second, NULL});
    pthread_mutex_unlock(&channel.lock);
}

void fp_say_event(struct fp_event event, const char *text)
{
    fp_say((struct fp_message){FP_SAY_EVENT, .event = event}, text, NULL);
}

void fp_note_gap(const char *reason)
{
    fp_say_event((struct fp_event){.type = FP_EVENT_GAP}, reason);
}

void fp_note_unseen(const char *reason)
{
    fp_note_gap(reason);
    fp_say_event((struct fp_event){FP_EVENT_DEVICE_SYNC, .sync.device = FP_ALL_DEVICES}, NULL);
}

void fp_on_losing_record(void (*act)(void))
{
    channel.on_loss = act;
}

struct fp_answer fp_ask_with_images(struct fp_message message, const char *const *strings,
                                    const struct fp_bytes *images, size_t count)
{
    if (!fp_session())
        return (struct fp_answer){.fd = -1};
    pthread_mutex_lock(&channel.lock);
    for (size_t i = 0; i < count; i++) {
        struct fp_message head = {FP_SAY_IMAGE, .size = images[i].size};
        send_parts((struct iovec[]){{&head, sizeof head}, {(void *)images[i].at, images[i].size}}, 2);
    }
    struct fp_answer answer = exchange(&message, strings);
    pthread_mutex_unlock(&channel.lock);
    return answer;
}

struct fp_answer fp_ask(struct fp_message message, const char *const *strings)
{
    return fp_ask_with_images(message, strings, NULL, 0);
}

void fp_ask_nothing(void)
{
    free(fp_ask((struct fp_message){.type = FP_ASK_NOTHING}, NULL).bytes);
}

/* A child cannot use a GPU that its parent has used. One forked earlier connects by itself. */
static void leave_to_parent(void)
{
    if (channel.socket >= 0)
        close(channel.socket);
    channel.socket = -1;
    channel.page = NULL;
}

__attribute__((constructor)) static void start(void)
{
    read_address();
    pthread_atfork(NULL, NULL, leave_to_parent);
}

__attribute__((destructor)) static void note_exit(void)
{
    if (channel.page && channel.owner == getpid())
        channel.page->exited = true;
}

/* Python's worker processes leave this way, which skips destructors. */
FP_EXPORT void _exit(int status)
{
    note_exit();
    for (;;)
        syscall(SYS_exit_group, status);
}

FP_EXPORT void _Exit(int status)
{
    _exit(status);
}
