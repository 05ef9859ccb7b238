/* Finds the PTX in what a program hands to the driver: PTX text, a cubin or a fatbin. */
#ifndef FP_LIB_IMAGE_IMAGE_H
#define FP_LIB_IMAGE_IMAGE_H
#include "lib/ptx/target.h"
#include "lib/support/error.h"
#include "lib/support/memory.h"

#include <stdint.h>

enum { FP_MAX_PTX_BYTES = 1 << 30 };

struct fp_image {
    const uint8_t *bytes;
    size_t size;
};

/* The list owns its texts. */
typedef FP_VEC(char *) fp_texts;
void fp_texts_free(fp_texts *texts);

/* Adds the PTX that the target's code was made from, if the image has it. PTX for another architecture would not do:
 * it may come from other branches of the source than the host code expects. Fails only on a damaged image. */
bool fp_image_ptx(struct fp_image image, struct fp_gpu_target target, fp_texts *texts, struct fp_error *err);

/* The same for a cubin, which has its PTX if it was built with line information. */
bool fp_cubin_ptx(struct fp_image cubin, fp_texts *texts, struct fp_error *err);

/* Calls `visit` for each fatbin in one section of an ELF file. */
void fp_each_fatbin(const char *path, const char *section, void (*visit)(void *context, struct fp_image),
                    void *context);

#endif
