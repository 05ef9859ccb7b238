#include "lib/text/names.h"

#include "lib/text/kernel.h"

static void number_lines(struct fp_names *names)
{
    struct fp_interner files = {0};
    struct fp_map first_sites = {0};
    const char *file = NULL;
    uint32_t file_number = 0;
    FP_NEW(names->line_of_site, names->trace->sites.count);
    for (uint32_t i = 0; i < names->trace->sites.count; i++) {
        const struct fp_frame *frame = fp_site_frame(&names->trace->sites.at[i]);
        names->line_of_site[i] = i;
        if (!frame)
            continue;
        /* A trace stores each string once, so a run of sites in one file has one pointer. */
        if (frame->file != file)
            file_number = fp_intern(&files, file = frame->file, strlen(frame->file));
        uint32_t *first = fp_map_slot(&first_sites, file_number, frame->line);
        *first = *first ? *first : i + 1;
        names->line_of_site[i] = *first - 1;
    }
    fp_map_free(&first_sites);
    fp_interner_free(&files);
}

uint32_t fp_names_line(struct fp_names *names, uint32_t site)
{
    if (!names->line_of_site)
        number_lines(names);
    return names->line_of_site[site];
}

const char *fp_names_demangle(struct fp_names *names, const char *symbol)
{
    uint32_t number = fp_intern(&names->symbols, symbol, strlen(symbol));
    if (number == names->demangled.count)
        FP_PUSH(names->demangled) = fp_kernel_name(symbol);
    return names->demangled.at[number];
}

void fp_names_free(struct fp_names *names)
{
    FP_EACH (name, names->demangled)
        free(*name);
    free(names->demangled.at);
    free(names->line_of_site);
    fp_interner_free(&names->symbols);
}
