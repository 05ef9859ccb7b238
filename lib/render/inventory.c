/* What a trace holds and what it lacks, as a table or as JSON. */
#include "lib/render/diagnostic.h"
#include "lib/render/phrases.h"
#include "lib/report/json/json.h"
#include "lib/text/names.h"
#include "lib/text/safe.h"

struct totals {
    uint64_t records, excluded, sites_without_lines;
};

static struct totals add_up(const struct fp_trace *trace)
{
    struct totals totals = {0};
    FP_EACH (entry, trace->launches) {
        totals.records += entry->records;
        totals.excluded += entry->launch->untraced && entry->launch->excluded;
    }
    FP_EACH (site, trace->sites)
        totals.sites_without_lines += !site->depth;
    return totals;
}

static const char *launch_status(const struct fp_launch_entry *entry)
{
    if (entry->end && entry->end->error)
        return "died";
    if (entry->launch->untraced)
        return entry->launch->excluded ? "excluded" : "untraced";
    if (!entry->end)
        return "unfinished";
    return entry->launch->sampled ? "sampled" : "recorded";
}

static void print_launches(FILE *out, const struct fp_trace *trace)
{
    if (trace->launches.count)
        fprintf(out, "\n%6s %6s  %-14s %-12s %10s %10s  %-10s %s\n", "launch", "stream", "grid", "block", "records",
                "bytes", "status", "kernel");
    struct fp_names names = {.trace = trace};
    FP_EACH (entry, trace->launches) {
        const struct fp_launch *launch = entry->launch;
        char *grid = fp_format(FP_XYZ, FP_OF_XYZ(launch->grid)), *block = fp_format(FP_XYZ, FP_OF_XYZ(launch->block));
        fprintf(out, "%6td %6" PRIu64 "  %-14s %-12s %10" PRIu64 " %10" PRIu64 "  %-10s ", entry - trace->launches.at,
                launch->stream, grid, block, entry->records, entry->stored_bytes, launch_status(entry));
        fp_put_terminal(out, fp_names_demangle(&names, launch->kernel));
        fputc('\n', out);
        free(block);
        free(grid);
    }
    fp_names_free(&names);
    fputs(trace->launches.count ? "\n" : "\nThe trace has no launch.\n", out);
}

void fp_render_inventory(struct fp_page *page, const struct fp_trace *trace, const fp_unchecked_list *unrecorded)
{
    const struct fp_header *header = &trace->header;
    struct totals totals = add_up(trace);
    page->markup = &fp_text_markup;
    fp_put_terminal(page->out, trace->name);
    fputc('\n', page->out);
    if (header->device && *header->device)
        fp_remark(page, "device", "%s", header->device);
    if (header->sm)
        fp_remark(page, "architecture", "sm_%" PRIu32, header->sm);
    fp_remark(page, "size", FP_COUNTED " in " FP_COUNTED " as .fpt", FP_OF(totals.records, "record"),
              FP_OF(trace->file_bytes, "byte"));
    fp_remark(page, "sites", "%zu, %" PRIu64 " of them without line information", trace->sites.count,
              totals.sites_without_lines);
    if (header->emulated && header->seed)
        fp_remark(page, "emulated", "on the processor, with seed %" PRIu64, header->seed);
    else if (header->emulated)
        fp_remark(page, "emulated", "on the processor");
    if (header->unordered)
        fp_remark(page, "unordered", "%s", fp_doubts[FP_DOUBT_UNORDERED].meaning);
    print_launches(page->out, trace);
    FP_EACH (entry, *unrecorded)
        fp_tell_unchecked(page, "unrecorded", entry);
    if (totals.excluded)
        fprintf(page->out, "The recorder's options left out " FP_COUNTED ".\n", FP_OF_LAUNCHES(totals.excluded));
    else if (!unrecorded->count)
        fputs("Nothing went unrecorded.\n", page->out);
}

static void write_dimensions(struct fp_json_writer *writer, const char *key, const uint32_t dims[3])
{
    fp_write_array(writer, key);
    for (int axis = 0; axis < 3; axis++)
        fp_write_count(writer, NULL, dims[axis]);
    fp_write_end(writer);
}

static void write_launches(struct fp_json_writer *writer, const struct fp_trace *trace)
{
    struct fp_names names = {.trace = trace};
    fp_write_array(writer, "launches");
    FP_EACH (entry, trace->launches) {
        fp_write_object(writer, NULL);
        fp_write_count(writer, "launch", (uint64_t)(entry - trace->launches.at));
        fp_write_text(writer, "kernel", fp_names_demangle(&names, entry->launch->kernel));
        fp_write_id(writer, "stream", entry->launch->stream);
        write_dimensions(writer, "grid", entry->launch->grid);
        write_dimensions(writer, "block", entry->launch->block);
        write_dimensions(writer, "cluster", entry->launch->cluster);
        fp_write_count(writer, "records", entry->records);
        fp_write_count(writer, "bytes", entry->stored_bytes);
        fp_write_text(writer, "status", launch_status(entry));
        fp_write_end(writer);
    }
    fp_write_end(writer);
    fp_names_free(&names);
}

void fp_render_inventory_json(FILE *out, const struct fp_trace *trace, const fp_unchecked_list *unrecorded)
{
    struct totals totals = add_up(trace);
    struct fp_json_writer writer = {.out = out};
    fp_write_object(&writer, NULL);
    fp_write_text(&writer, "trace", trace->name);
    fp_write_text(&writer, "device", trace->header.device);
    fp_write_count(&writer, "sm", trace->header.sm);
    fp_write_flag(&writer, "unordered", trace->header.unordered);
    fp_write_flag(&writer, "emulated", trace->header.emulated);
    if (trace->header.emulated)
        fp_write_id(&writer, "seed", trace->header.seed);
    fp_write_count(&writer, "bytes", trace->file_bytes);
    fp_write_count(&writer, "records", totals.records);
    fp_write_count(&writer, "sites", trace->sites.count);
    fp_write_count(&writer, "sites_without_lines", totals.sites_without_lines);
    fp_write_count(&writer, "excluded", totals.excluded);
    write_launches(&writer, trace);
    fp_write_unchecked(&writer, "unrecorded", unrecorded);
    fp_write_end(&writer);
}
