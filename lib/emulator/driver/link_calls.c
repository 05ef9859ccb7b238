/* The driver's linker. Its result is not machine code but the PTX of its inputs, which the engine links on loading. */
#include "lib/emulator/driver/context.h"
#include "lib/emulator/driver/images.h"

struct CUlinkState_st {
    FP_VEC(struct fp_image) inputs;
    FP_VEC(char) result;
    struct fp_jit_options options; /* the caller keeps them for as long as the link */
};

FP_CALL(cuLinkCreate_v2, (unsigned count, unsigned *keys, void **values, CUlinkState *link))
{
    FP_ENTER_CONTEXT();
    FP_VALID(link);
    FP_NEW_HANDLE(*link, FP_HANDLE_LINK)->options = (struct fp_jit_options){count, keys, values};
    fp_write_logs((*link)->options, "");
    return CUDA_SUCCESS;
}

static CUresult check_input(CUlinkState link, unsigned type)
{
    FP_HANDLE(link, FP_HANDLE_LINK);
    return type <= CU_JIT_INPUT_FATBINARY ? CUDA_SUCCESS
                                          : fp_unsupported("cuLinkAddData with an object, a library or NVVM IR");
}

FP_CALL(cuLinkAddData_v2, (CUlinkState link, unsigned type, void *data, size_t size, FP_UNUSED const char *name,
                           FP_UNUSED unsigned count, FP_UNUSED unsigned *keys, FP_UNUSED void **values))
{
    FP_ENTER();
    FP_VALID(data && size);
    FP_TRY(check_input(link, type));
    FP_PUSH(link->inputs) = (struct fp_image){memcpy(fp_alloc(size + 1, 1), data, size), size};
    return CUDA_SUCCESS;
}

FP_CALL(cuLinkAddFile_v2, (CUlinkState link, unsigned type, const char *path, FP_UNUSED unsigned count,
                           FP_UNUSED unsigned *keys, FP_UNUSED void **values))
{
    FP_ENTER();
    struct fp_image image;
    FP_TRY(check_input(link, type));
    FP_TRY(fp_read_image(path, &image));
    FP_PUSH(link->inputs) = image;
    return CUDA_SUCCESS;
}

static void append(CUlinkState link, const char *text)
{
    size_t size = strlen(text);
    FP_RESERVE(link->result, link->result.count + size + 1);
    memcpy(link->result.at + link->result.count, text, size + 1);
    link->result.count += size;
}

FP_CALL(cuLinkComplete, (CUlinkState link, void **image, size_t *size))
{
    FP_ENTER();
    FP_HANDLE(link, FP_HANDLE_LINK);
    struct fp_code code;
    FP_TRY(fp_code_of_images(link->inputs.at, link->inputs.count, &code));
    link->result.count = 0;
    FP_EACH (text, code.texts) {
        append(link, text == code.texts.at ? "" : FP_UNIT_SEPARATOR);
        append(link, *text);
    }
    fp_texts_free(&code.texts);
    FP_OFFER(image, link->result.at);
    FP_OFFER(size, link->result.count + 1);
    return CUDA_SUCCESS;
}

FP_CALL(cuLinkDestroy, (CUlinkState link))
{
    FP_ENTER();
    FP_HANDLE(link, FP_HANDLE_LINK);
    FP_EACH (input, link->inputs)
        free((void *)input->bytes);
    free(link->inputs.at);
    free(link->result.at);
    fp_handle_free(link, FP_HANDLE_LINK);
    return CUDA_SUCCESS;
}
