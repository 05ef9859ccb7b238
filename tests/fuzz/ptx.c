/* PTX text. A form feed separates texts that are linked together. */
#include "lib/tracer/rewriter/kernel.h"
#include "tests/fuzz/harness.h"

enum { MOST_KERNELS = 4 };

static void rewrite_kernels(const struct fp_ptx_module *module, bool filtered)
{
    struct fp_source_filter sources = {(const char *[]){"*.cu"}, filtered};
    unsigned left = MOST_KERNELS;
    FP_EACH (symbol, module->program.symbols) {
        if (symbol->kind != FP_SYMBOL_KERNEL || !left)
            continue;
        left--;
        char *name = fp_format("%.*s", FP_TOKEN_TEXT(&symbol->name));
        struct fp_prepared prepared;
        struct fp_error err;
        fp_rewrite_kernel(module, name, &sources, &prepared, &err);
        fp_prepared_free(&prepared);
        free(name);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fp_format("%.*s", (int)size, size ? (const char *)data : ""), *rest = text;
    struct fp_ptx_module module = {0};
    struct fp_error err;
    bool ok = true;
    while (ok && rest)
        ok = fp_program_add(&module.program, strsep(&rest, "\f"), &err);
    if (ok && fp_module_survey(&module, &err))
        rewrite_kernels(&module, size % 2);
    fp_module_free(&module);
    free(text);
    return 0;
}
