/* Remembers which image each of the program's modules came from, and which module each kernel is in. */
#ifndef FP_LIB_TRACER_PRELOAD_MODULES_H
#define FP_LIB_TRACER_PRELOAD_MODULES_H
#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/context.h"
#include "lib/tracer/preload/table.h"

enum fp_owner { FP_MODULE, FP_LIBRARY };

/* Neither modules nor kernels are ever freed, as the table may still name them. */
struct fp_module {
    void *handle;
    enum fp_owner owner;
    const struct fp_gpu_context *context; /* that it ends with, or NULL */
    bool unloaded, owns_images;
    struct fp_bytes *images; /* none if it was loaded unseen, as CUDA 11's runtime does */
    size_t image_count;
    struct fp_gpu_target target; /* that `number` is for */
    uint32_t number;
    struct fp_kernel *kernels;
};

struct fp_kernel {
    struct fp_module *module;
    char *name;
    CUkernel handle;      /* if it has one of that type */
    const void *hints[2]; /* addresses in files that may hold its fatbin */
    enum { FP_UNASKED, FP_WANTED, FP_UNWANTED } wish;
    struct fp_traced *traced; /* one for each context */
    struct fp_kernel *sibling, *older;
};

void fp_note_image(void *handle, enum fp_owner owner, const void *image, const unsigned *options,
                   unsigned option_count);
void fp_note_file(void *handle, enum fp_owner owner, const char *path);
void fp_note_link_input(CUlinkState link, unsigned type, const void *data, size_t size, const char *path);
void fp_note_linked(CUlinkState link, void **cubin);
/* Returns the first of its kernels. */
struct fp_kernel *fp_forget_module(void *handle);

void fp_note_kernel(void *handle, void *module, enum fp_owner owner, const char *name, const void *caller);
void fp_note_alias(enum fp_key kind, void *handle, void *known);
/* Takes a CUfunction or a CUkernel. NULL if the driver cannot say what it is. */
struct fp_kernel *fp_kernel_of(void *handle);
/* In the current context, or NULL. */
CUfunction fp_function_of(const struct fp_kernel *kernel);

#endif
