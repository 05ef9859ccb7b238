/* From what a program loads (PTX, a cubin, a fatbin, or the result of cuLinkComplete) to the PTX that the GPU runs. */
#ifndef FP_LIB_EMULATOR_DRIVER_IMAGES_H
#define FP_LIB_EMULATOR_DRIVER_IMAGES_H
#include "lib/emulator/driver/state.h"
#include "lib/image/image.h"

/* In the result of cuLinkComplete, it stands between the texts. */
#define FP_UNIT_SEPARATOR "\n// fencepost: next unit\n"

struct fp_code {
    fp_texts texts;
    uint32_t virtual_sm;
};

/* The JIT options of a call, for its logs. */
struct fp_jit_options {
    unsigned count;
    const unsigned *keys;
    void **values;
};

/* Each reports a gap when it fails. */
CUresult fp_code_of_images(const struct fp_image *images, size_t count, struct fp_code *code);
CUresult fp_code_at(const void *image, struct fp_code *code);
CUresult fp_code_in_file(const char *path, struct fp_code *code);

/* The caller frees the bytes. */
CUresult fp_read_image(const char *path, struct fp_image *image);
void fp_write_logs(struct fp_jit_options options, const char *error);

#endif
