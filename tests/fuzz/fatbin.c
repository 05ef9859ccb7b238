/* Fatbins and cubins. */
#include "lib/image/image.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fp_texts texts = {0};
    struct fp_error err;
    fp_image_ptx((struct fp_image){data, size}, (struct fp_gpu_target){90, 90}, &texts, &err);
    fp_texts_free(&texts);
    return 0;
}
