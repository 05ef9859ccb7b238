#include "lib/analysis/prefilter/flag_values.h"

/* A write is recorded before it runs, so a read may show one of the few before the newest. */
enum { PAGE_FLAGS = 16, MOST_WRITES_BACK = 4 };

struct fp_flag_write {
    uint64_t value;
    struct fp_channels released;
    uint32_t older; /* an index plus 1 */
    bool computed;  /* then it stands for a whole chain of such writes */
};

/* Flags of other sizes, and misaligned ones, have pages of their own. */
static uint32_t tag_of(uint64_t address, uint32_t size)
{
    return size << 16 | (uint32_t)(address % size);
}

void fp_write_flag_value(struct fp_flag_values *flags, struct fp_graph *graph, uint64_t address, uint32_t size,
                         const uint64_t *value, struct fp_channels released)
{
    uint32_t *page =
        fp_page_make(&flags->newest, address / size / PAGE_FLAGS, tag_of(address, size), PAGE_FLAGS * sizeof *page);
    uint32_t *newest = &page[address / size % PAGE_FLAGS];
    struct fp_flag_write *chain = *newest ? &flags->writes.at[*newest - 1] : NULL;
    if (!value && chain && chain->computed) {
        chain->released.plain = fp_graph_join(graph, chain->released.plain, released.plain);
        chain->released.sc = fp_graph_join(graph, chain->released.sc, released.sc);
        return;
    }
    if (flags->writes.count == UINT32_MAX)
        fp_out_of_memory();
    FP_PUSH(flags->writes) = (struct fp_flag_write){value ? *value : 0, released, *newest, !value};
    *newest = (uint32_t)flags->writes.count;
}

struct fp_channels fp_read_flag_value(const struct fp_flag_values *flags, uint64_t address, uint32_t size,
                                      const uint64_t *value)
{
    const uint32_t *page = fp_page_find(&flags->newest, address / size / PAGE_FLAGS, tag_of(address, size));
    uint32_t number = page ? page[address / size % PAGE_FLAGS] : 0;
    for (unsigned back = 0; number && back < MOST_WRITES_BACK; back++) {
        const struct fp_flag_write *write = &flags->writes.at[number - 1];
        if (write->computed ? !back : value && *value == write->value)
            return write->released;
        number = write->computed ? 0 : write->older;
    }
    return (struct fp_channels){0};
}

void fp_flag_values_free(struct fp_flag_values *flags)
{
    fp_pages_free(&flags->newest);
    free(flags->writes.at);
}
