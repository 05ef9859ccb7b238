/* Acts on the messages of a recorded process. */
#include "lib/text/kernel.h"
#include "lib/tracer/recorder/session.h"

#include <errno.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static void send_bytes(const struct fp_session *session, const void *bytes, size_t size)
{
    for (ssize_t sent = 0; size && (sent >= 0 || errno == EINTR);) {
        sent = send(session->socket, bytes, size, MSG_NOSIGNAL);
        bytes = (const char *)bytes + FP_MAX(sent, 0);
        size -= (size_t)FP_MAX(sent, 0);
    }
}

/* Sends and closes `fd`, unless it is -1. */
static void send_reply(const struct fp_session *session, struct fp_reply reply, int fd)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof fd);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){&reply, sizeof reply},
                             .msg_iovlen = 1,
                             .msg_control = fd < 0 ? NULL : &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    sendmsg(session->socket, &message, MSG_NOSIGNAL);
    if (fd >= 0)
        close(fd);
}

static void send_number(const struct fp_session *session, uint32_t number, int fd)
{
    send_reply(session, (struct fp_reply){.number = number}, fd);
}

static void send_refusal(const struct fp_session *session, const char *why)
{
    send_reply(session, (struct fp_reply){.size = strlen(why) + 1}, -1);
    send_bytes(session, why, strlen(why) + 1);
}

static const char *second_string(const char *bytes)
{
    return bytes + strlen(bytes) + 1;
}

/* The emulator can be woken when there is room, and a ring that fits the processor's cache is faster to set up and to
 * use. */
static uint64_t ring_slots(const struct fp_session *session)
{
    enum { MOST_DIRECT_BYTES = 2 << 20 };
    uint64_t slots = 4 * FP_PAGE_SLOTS, bytes = session->options->ring_bytes;
    bytes = session->emulation.direct ? FP_MIN(bytes, MOST_DIRECT_BYTES) : bytes;
    while (slots < (uint64_t)FP_MAX_RING_PAGES * FP_PAGE_SLOTS && 2 * slots * FP_SLOT_WORDS * 8 <= bytes)
        slots *= 2;
    return slots;
}

static void greet(struct fp_session *session, const struct fp_message *message, const char *bytes)
{
    const struct fp_record_options *options = session->options;
    struct fp_recording *recording = &session->recording;
    int fd = -1;
    session->emulation = message->device.emulation;
    /* The emulator needs the other half of the processors. */
    if (session->emulation.direct)
        recording->packers = (recording->packers + 1) / 2;
    if (strcmp(bytes, FP_VERSION) != 0)
        recording->failed = !fp_fail(&recording->err, "the tracer library is not of version " FP_VERSION);
    else if (!recording->failed && !(session->page = fp_shared_memory(sizeof *session->page, &fd)))
        recording->failed = !fp_fail(&recording->err, "cannot share memory with the program: %s", strerror(errno));
    if (session->page) {
        session->page->ring_slots = ring_slots(session);
        session->page->launch_skip = options->launch_skip;
        session->page->launch_count = options->launch_count;
        session->page->sample_limit = UINT32_MAX / options->sample;
        struct fp_header header = {.device = second_string(bytes),
                                   .sm = message->device.sm,
                                   .emulated = session->emulation.emulated,
                                   .seed = session->emulation.seeded ? session->emulation.seed : 0,
                                   .all_allocations = session->emulation.direct && message->device.tells_all_memory};
        fp_recording_event(recording, &(struct fp_event){FP_EVENT_HEADER, .header = header});
    }
    send_number(session, session->page != NULL, fd);
}

static void make_ring(struct fp_session *session)
{
    int fd;
    uint32_t number = (uint32_t)session->rings.count + 1;
    struct fp_drain *drain =
        fp_drain_new(&session->recording, number, ring_slots(session), session->emulation.direct, &fd);
    if (!drain) {
        send_refusal(session, "there is no memory for the ring; try a smaller --ring-size");
        return;
    }
    FP_PUSH(session->rings) = (struct fp_session_ring){drain, NULL};
    send_number(session, number, fd);
}

static bool is_wanted(const struct fp_record_options *options, const char *kernel)
{
    bool wanted = !options->kernel_count;
    char *name = fp_kernel_name(kernel);
    for (size_t i = 0; i < options->kernel_count; i++)
        wanted = wanted || fp_kernel_matches(options->kernels[i], name);
    free(name);
    return wanted;
}

void fp_session_find_kernel(struct fp_kernel_question *question)
{
    struct fp_session *session = question->session;
    const struct fp_message *message = question->message;
    const char *name = question->bytes;
    uint32_t module = message->code.module;
    for (const char *path = second_string(name); !module && path < name + message->size; path = second_string(path))
        module = fp_catalog_search(session->catalog, path, name, message->code.target);
    if (session->images.count)
        fp_catalog_give_images(session->catalog, module, &session->images);
    question->number = fp_catalog_kernel(session->catalog, module, name, message->code.target,
                                         session->emulation.direct, &question->err);
}

void fp_session_send_kernel(const struct fp_kernel_question *question)
{
    const struct fp_session *session = question->session;
    const struct fp_message *message = question->message;
    uint32_t number = question->number;
    if (!number && !message->code.sent_images && fp_catalog_lacks_images(session->catalog, message->code.module)) {
        send_reply(session, (struct fp_reply){.wants_images = true}, -1);
        return;
    }
    if (!number) {
        send_refusal(session, question->err.message);
        return;
    }
    const struct fp_known_kernel *known = session->catalog->kernels.at[number - 1];
    const struct fp_prepared *kernel = &known->prepared;
    size_t parameter_bytes = kernel->parameters.count * sizeof *kernel->parameters.at;
    struct fp_reply reply = {.size = parameter_bytes + kernel->variables.count + kernel->code.count,
                             .number = number,
                             .traits = kernel->traits,
                             .parameter_count = (uint32_t)kernel->parameters.count,
                             .site_count = (uint32_t)known->module->table.sites.count};
    FP_EACH (letter, kernel->variables)
        reply.variable_count += !*letter;
    send_reply(session, reply, -1);
    send_bytes(session, kernel->parameters.at, parameter_bytes);
    send_bytes(session, kernel->variables.at, kernel->variables.count);
    send_bytes(session, kernel->code.at, kernel->code.count);
}

static void add_launch(struct fp_session *session, struct fp_launch_notice notice, const char *bytes)
{
    const struct fp_catalog *catalog = session->catalog;
    bool records = notice.ticket && notice.kernel - 1 < catalog->kernels.count;
    notice.launch.kernel = bytes;
    notice.launch.untraced = notice.launch.excluded     ? "the options of record left it out"
                             : records && !notice.timed ? NULL
                                                        : second_string(bytes);
    notice.launch.sampled = !notice.launch.untraced && session->options->sample > 1;
    fp_launch_add(&session->recording, &notice, records ? catalog->kernels.at[notice.kernel - 1] : NULL);
}

static void take_note(struct fp_session *session, const struct fp_message *message, const char *bytes)
{
    struct fp_recording *recording = &session->recording;
    switch (message->type) {
    case FP_SAY_EVENT:
        fp_host_event(recording, message->event, bytes);
        break;
    case FP_SAY_EVENT_GONE:
        fp_host_forget_event(recording, message->address);
        break;
    case FP_SAY_COPY:
        fp_host_copy(recording, &message->copy);
        break;
    case FP_SAY_POOLED:
        fp_host_pooled(recording, &message->pooled);
        break;
    case FP_SAY_SHARED:
        fp_host_share(recording, message->address);
        break;
    case FP_SAY_LAUNCH:
        add_launch(session, message->launch, bytes);
        break;
    case FP_SAY_STARTED:
        if (fp_launch_find(recording, message->ticket))
            fp_launch_confirm(recording, fp_launch_find(recording, message->ticket));
        break;
    case FP_SAY_FAILED:
        fp_launch_cancel(recording, message->ticket);
        break;
    case FP_SAY_TENSOR_MAP:
        fp_objects_add_map(&recording->objects, &message->tensor_map);
        break;
    case FP_SAY_TEXTURE:
        fp_objects_add_texture(&recording->objects, &message->texture, recording->launch_count);
        break;
    case FP_SAY_RELAYED:
        session->relayed = true;
        break;
    case FP_SAY_COMPILING:
        session->compiling_since = *bytes ? time(NULL) : 0;
        break;
    case FP_SAY_RING_ENDED:
        if (message->ring - 1 < session->rings.count && !session->rings.at[message->ring - 1].ending)
            session->rings.at[message->ring - 1].ending = fp_copy_string(bytes);
        break;
    default:
        fp_images_add(&session->images, (struct fp_image){(const uint8_t *)bytes, message->size});
    }
}

void fp_session_publish(struct fp_session *session)
{
    session->page->polling_begun = session->recording.polling_begun;
    session->page->polling_ended = session->recording.polling_ended;
    session->page->progress = session->recording.records;
}

void fp_session_handle(struct fp_session *session, const struct fp_message *message, const char *bytes)
{
    if (message->type == FP_ASK_HELLO && !session->page) {
        greet(session, message, bytes);
    } else if (!session->page || session->stopped) {
        if (message->type >= FP_ASK_HELLO)
            send_refusal(session, "the recording has stopped");
    } else if (message->type == FP_ASK_NOTHING) {
        fp_session_publish(session);
        send_number(session, 0, -1);
    } else if (message->type == FP_ASK_RING) {
        make_ring(session);
    } else if (message->type == FP_ASK_WANTED) {
        send_number(session, is_wanted(session->options, bytes), -1);
    } else if (message->type == FP_ASK_MODULE) {
        send_number(session, fp_catalog_module(session->catalog, message->code.key, message->code.target), -1);
    } else if (message->type == FP_ASK_KERNEL) {
        struct fp_kernel_question question = {session, message, .bytes = bytes};
        fp_session_find_kernel(&question);
        fp_session_send_kernel(&question);
    } else {
        take_note(session, message, bytes);
    }
}
