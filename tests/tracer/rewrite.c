/* Usage: rewrite VIRTUAL_SM SM FOLDER IMAGE...
 * Links the PTX in the images, writes each kernel's rewritten module to FOLDER/N.ptx, and prints one line of JSON for
 * each site and each kernel. */
#include "lib/image/image.h"
#include "lib/tracer/rewriter/kernel.h"
#include "tests/helpers/check.h"

static const char *or_empty(const char *name)
{
    return name ? name : "";
}

static void print_site(const struct fp_site_table *table, const struct fp_ptx_site *site)
{
    const char *op = site->form >= FP_FORM_START ? "internal" : fp_op_names[site->op];
    printf("{\"op\":\"%s\",\"opcode\":\"%s\",\"function\":\"%s\",\"size\":%u,\"order\":\"%s\",\"scope\":\"%s\","
           "\"rmw\":\"%s\",\"pending\":%u,\"counts\":%d,\"polls\":%d,\"used_bytes\":%u,\"modifiers\":\"",
           op, table->strings.at + site->opcode, table->strings.at + site->function, site->size,
           or_empty(fp_order_names[site->order]), or_empty(fp_scope_names[site->scope]),
           or_empty(fp_rmw_names[site->rmw]), site->pending, site->counts, site->polls, site->used_bytes);
    for (unsigned bit = 0; bit < FP_MODIFIERS; bit++)
        if (site->modifiers >> bit & 1)
            printf(".%s", fp_modifier_names[bit]);
    if (site->stores_constant)
        printf("\",\"constant\":\"%llx", (unsigned long long)site->constant);
    fputs("\",\"stack\":[", stdout);
    for (uint32_t number = site->frame; number; number = table->frames.at[number - 1].caller) {
        const struct fp_ptx_frame *frame = &table->frames.at[number - 1];
        printf("[\"%s\",%u]%s", table->strings.at + frame->file, frame->line, frame->caller ? "," : "");
    }
    puts("]}");
}

static void write_kernel(const struct fp_ptx_module *module, const struct fp_symbol *kernel, const char *folder)
{
    char *name = fp_format("%.*s", FP_TOKEN_TEXT(&kernel->name));
    char *path = fp_format("%s/%td.ptx", folder, kernel - module->program.symbols.at);
    struct fp_prepared prepared;
    struct fp_error err;
    if (fp_rewrite_kernel(module, name, &(struct fp_source_filter){0}, &prepared, &err)) {
        FILE *file = fopen(path, "w");
        CHECK(file && fputs(prepared.code.at, file) >= 0 && fclose(file) == 0);
        printf("{\"kernel\":\"%s\",\"path\":\"%s\",\"traits\":%u}\n", name, path, prepared.traits);
    } else {
        printf("{\"kernel\":\"%s\",\"refused\":\"%s\"}\n", name, err.message);
    }
    fp_prepared_free(&prepared);
    free(path);
    free(name);
}

static void read_image(const char *path, struct fp_gpu_target target, fp_texts *texts)
{
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    uint8_t *bytes = fp_alloc(size, 1);
    rewind(file);
    CHECK(fread(bytes, 1, size, file) == size && fclose(file) == 0);
    struct fp_error err;
    CHECK_OK(fp_image_ptx((struct fp_image){bytes, size}, target, texts, &err), err);
    free(bytes);
}

int main(int argc, char **argv)
{
    CHECK(argc > 4);
    struct fp_gpu_target target = {(uint32_t)strtoul(argv[1], NULL, 10), (uint32_t)strtoul(argv[2], NULL, 10)};
    fp_texts texts = {0};
    struct fp_ptx_module module = {0};
    struct fp_error err;
    for (int i = 4; i < argc; i++)
        read_image(argv[i], target, &texts);
    FP_EACH (text, texts)
        CHECK_OK(fp_program_add(&module.program, *text, &err), err);
    CHECK_OK(fp_module_survey(&module, &err), err);
    FP_EACH (site, module.table.sites)
        print_site(&module.table, site);
    FP_EACH (symbol, module.program.symbols)
        if (symbol->kind == FP_SYMBOL_KERNEL && symbol->defined)
            write_kernel(&module, symbol, argv[3]);
    fp_module_free(&module);
    fp_texts_free(&texts);
    return 0;
}
