/* What the preloaded library and `record` say to each other over a Unix socket. Both come from one build, so structures
 * travel as they are. A message is a struct fp_message and then `size` more bytes, which hold its strings. */
#ifndef FP_LIB_TRACER_PROTOCOL_H
#define FP_LIB_TRACER_PROTOCOL_H
#include "lib/ptx/tensor_map.h"
#include "lib/ptx/texture.h"
#include "lib/tracer/target.h"
#include "tracefmt/event.h"

#include <stdatomic.h>

#define FP_SOCKET_VARIABLE "FENCEPOST_SOCKET"

enum fp_message_type {
    FP_SAY_EVENT,      /* then the name of an allocation, or the reason for a gap */
    FP_SAY_EVENT_GONE, /* the handle in `address` may come back for another event */
    FP_SAY_COPY,
    FP_SAY_POOLED,  /* an allocation in stream order, or with a size of 0 a free */
    FP_SAY_SHARED,  /* others may use the allocation at `address`; if that is 0, any allocation */
    FP_SAY_LAUNCH,  /* then the kernel's name, and why it is untraced */
    FP_SAY_STARTED, /* the driver took the launch */
    FP_SAY_FAILED,  /* it did not */
    FP_SAY_TENSOR_MAP,
    FP_SAY_TEXTURE,
    FP_SAY_RELAYED,   /* a ring is copied from one of the driver's */
    FP_SAY_COMPILING, /* then the name of the kernel that the driver has begun to compile, or nothing when it is done */
    FP_SAY_RING_ENDED, /* its context is gone; then the driver's error, if there was one */
    FP_SAY_IMAGE,      /* then the bytes of one image, for the next FP_ASK_KERNEL */
    /* These get a reply. */
    FP_ASK_HELLO, /* then FP_VERSION and the device's name. The reply brings a descriptor of a struct fp_session_page.
                   */
    FP_ASK_NOTHING,
    FP_ASK_RING,   /* the reply has the ring's number and brings its descriptor */
    FP_ASK_WANTED, /* then a kernel's name. The number is 1 if the user wants it. */
    FP_ASK_MODULE, /* the number of the module with that key */
    FP_ASK_KERNEL, /* then a kernel's name, and without a module the files in which to look for it */
};

/* Rows of `width` bytes. An end that no kernel can reach has the address 0. */
struct fp_block_copy {
    uint64_t stream, width, height, depth;
    struct fp_copy_end {
        uint64_t address, pitch, rows;
    } dst, src;
    bool fills, staged, in_graph; /* as in struct fp_copy */
};

struct fp_pooled {
    uint64_t stream, address, size;
};

/* What the host asked for, and what the driver made of it. */
struct fp_encoded_map {
    struct fp_tensor_map map;
    uint64_t words[FP_TENSOR_MAP_WORDS];
};

/* Numbered as the driver's CUaddress_mode. */
struct fp_launch_notice {
    struct fp_launch launch;
    uint32_t ticket; /* 0 if it makes no records. Each replay of a graph's node has the same one. */
    uint32_t ring, kernel;
    bool tentative; /* FP_SAY_STARTED or FP_SAY_FAILED follows */
    bool timed;     /* it is untraced, and the ticket is for a launch of FP_TIMER_NAME on either side of it */
};

struct fp_message {
    enum fp_message_type type;
    uint64_t size;
    union {
        struct fp_event event;
        struct fp_block_copy copy;
        struct fp_launch_notice launch;
        struct fp_pooled pooled;
        uint64_t address;
        uint32_t ticket, ring;
        struct {
            uint32_t sm;
            struct fp_emulation emulation;
            bool tells_all_memory;
        } device;
        struct fp_encoded_map tensor_map;
        struct fp_texture texture;
        struct {
            struct fp_gpu_target target;
            struct fp_cache_key key; /* of the images */
            uint32_t module;
            bool sent_images;
        } code;
    };
};

/* Then `size` more bytes. Numbers count from 1; with 0, those bytes say why not. After FP_ASK_KERNEL they are the
 * kernel's parameters as struct fp_portion, then the names of its variables, then its code: see struct fp_prepared. */
struct fp_reply {
    uint64_t size;
    uint32_t number;
    uint32_t traits, parameter_count, variable_count, site_count;
    bool wants_images; /* the kernel is not in the cache: send its module's images, and ask again */
};

/* Memory that a process shares with `record`. */
struct fp_session_page {
    uint64_t ring_slots, launch_skip, launch_count;
    uint32_t sample_limit;
    /* Set by `record`: how many launches that poll it has heard of and has seen end, and how many records. */
    _Atomic uint64_t polling_begun, polling_ended, progress;
    atomic_bool stopped; /* set by `record`: nothing more is recorded */
    atomic_bool exited;  /* set by the process, as it leaves of its own accord */
};

#endif
