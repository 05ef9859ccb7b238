#include "lib/emulator/driver/images.h"

#include "lib/image/extent.h"

#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>

enum { OLDEST_PTX = 50 };

static bool is_binary(const void *image)
{
    return fp_image_starts_with(image, FP_FATBIN_MAGIC) || strncmp(image, ELFMAG, SELFMAG) == 0;
}

static const void *part_of(const void *image, size_t index)
{
    return fp_image_starts_with(image, FP_WRAPPER_MAGIC) ? fp_wrapped_image(image, index) : index ? NULL : image;
}

static void split_units(fp_texts *texts)
{
    for (char *end; (end = strstr(texts->at[texts->count - 1], FP_UNIT_SEPARATOR));) {
        *end = 0;
        char *rest = fp_copy_string(end + strlen(FP_UNIT_SEPARATOR));
        FP_PUSH(*texts) = rest;
    }
}

/* Returns how many of the images have PTX for the target, or -1 if one is damaged. */
static long gather(const struct fp_image *images, size_t count, struct fp_gpu_target target, fp_texts *texts,
                   struct fp_error *err)
{
    long found = 0;
    fp_texts_free(texts);
    for (size_t i = 0; i < count; i++) {
        size_t before = texts->count;
        if (!fp_image_ptx(images[i], target, texts, err))
            return -1;
        if (texts->count > before) {
            found++;
            split_units(texts);
        }
    }
    return found;
}

/* What the texts' .target directives ask for. */
static struct fp_program target_of(const fp_texts *texts)
{
    struct fp_program highest = {0};
    FP_EACH (text, *texts) {
        /* Only the directives at the top are read, as the engine reads the rest. */
        const char *end = strstr(*text, ".address_size");
        char *head = fp_format("%.*s.address_size 64\n", end ? (int)(end - *text) : 0, *text);
        struct fp_program unit = {0};
        struct fp_error ignored;
        fp_program_add(&unit, head, &ignored);
        if (unit.sm > highest.sm || (unit.sm == highest.sm && unit.sm_suffix))
            highest = (struct fp_program){.sm = unit.sm, .sm_suffix = unit.sm_suffix};
        fp_program_free(&unit);
        free(head);
    }
    return highest;
}

/* As the driver does, it takes the newest code that the GPU can run. The tracer later asks the images for the PTX of
 * code->virtual_sm, and must get the same texts. */
static bool choose(const struct fp_image *images, size_t count, uint32_t sm, struct fp_code *code, struct fp_error *err)
{
    long most = 0, found = 0;
    uint32_t best = sm, gathered = 0;
    for (uint32_t tried = sm; tried >= OLDEST_PTX && most < (long)count; tried--) {
        gathered = tried;
        if ((found = gather(images, count, (struct fp_gpu_target){tried, sm}, &code->texts, err)) < 0)
            return false;
        best = found > most ? tried : best;
        most = FP_MAX(most, found);
    }
    if (best != gathered)
        gather(images, count, (struct fp_gpu_target){best, sm}, &code->texts, err);
    uint32_t own = target_of(&code->texts).sm;
    fp_texts texts = {0};
    code->virtual_sm = best;
    if (own && own != best && gather(images, count, (struct fp_gpu_target){own, sm}, &texts, err) == most) {
        fp_texts_free(&code->texts);
        *code = (struct fp_code){texts, own};
    } else {
        fp_texts_free(&texts);
    }
    return true;
}

static bool runs_on(const struct fp_code *code, uint32_t sm)
{
    struct fp_program target = target_of(&code->texts);
    return code->texts.count && (target.sm_suffix == 'a' ? target.sm == sm : target.sm <= sm) &&
           (target.sm_suffix != 'f' || target.sm / 10 == sm / 10);
}

static CUresult explain_misfit(const struct fp_image *images, size_t count)
{
    uint32_t sm = fp_device.model->sm, other = 0;
    for (const struct fp_gpu_model *model = fp_gpu_models; model->sm && !other; model++) {
        struct fp_code code = {0};
        struct fp_error ignored;
        other = choose(images, count, model->sm, &code, &ignored) && runs_on(&code, model->sm) ? model->sm : 0;
        fp_texts_free(&code.texts);
    }
    if (other)
        fp_report_gap("a module was built for another GPU than sm_%u: pass --arch sm_%u", sm, other);
    else
        fp_report_gap("a module has only machine code, and the emulator runs PTX: build it with -lineinfo, or with "
                      "-gencode arch=compute_%u,code=compute_%u",
                      sm, sm);
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static bool is_code(struct fp_image image)
{
    return is_binary(image.bytes) || memmem(image.bytes, image.size, ".version", strlen(".version"));
}

CUresult fp_code_of_images(const struct fp_image *images, size_t count, struct fp_code *code)
{
    struct fp_error err = {.message = "it is not PTX, a cubin or a fatbin"};
    *code = (struct fp_code){0};
    bool readable = count && is_code(images[0]) && choose(images, count, fp_device.model->sm, code, &err);
    if (readable && runs_on(code, fp_device.model->sm))
        return CUDA_SUCCESS;
    fp_texts_free(&code->texts);
    if (readable)
        return explain_misfit(images, count);
    fp_report_gap("a module cannot be loaded: %s", err.message);
    return CUDA_ERROR_INVALID_IMAGE;
}

CUresult fp_code_at(const void *image, struct fp_code *code)
{
    FP_VALID(image);
    FP_VEC(struct fp_image) parts = {0};
    for (const void *part; (part = part_of(image, parts.count));)
        FP_PUSH(parts) = (struct fp_image){part, fp_image_size(part)};
    CUresult result = fp_code_of_images(parts.at, parts.count, code);
    free(parts.at);
    return result;
}

CUresult fp_read_image(const char *path, struct fp_image *image)
{
    FP_VALID(path);
    FILE *file = fopen(path, "rbe");
    FP_REQUIRE(file, CUDA_ERROR_FILE_NOT_FOUND);
    struct stat status;
    size_t size = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    uint8_t *bytes = fp_alloc(size + 1, 1);
    *image = (struct fp_image){bytes, fread(bytes, 1, size, file)};
    fclose(file);
    return CUDA_SUCCESS;
}

CUresult fp_code_in_file(const char *path, struct fp_code *code)
{
    struct fp_image image;
    FP_TRY(fp_read_image(path, &image));
    CUresult result = fp_code_of_images(&image, 1, code);
    free((void *)image.bytes);
    return result;
}

static void write_log(struct fp_jit_options options, unsigned buffer_key, unsigned size_key, const char *text)
{
    char *buffer = NULL;
    size_t size = 0;
    for (unsigned i = 0; options.keys && options.values && i < options.count; i++) {
        buffer = options.keys[i] == buffer_key ? options.values[i] : buffer;
        size = options.keys[i] == size_key ? (uint32_t)(uintptr_t)options.values[i] : size;
    }
    if (buffer && size)
        snprintf(buffer, size, "%s", text);
}

void fp_write_logs(struct fp_jit_options options, const char *error)
{
    write_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error);
}
