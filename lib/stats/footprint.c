#include "lib/stats/footprint.h"

static struct fp_footprint_page *page_of(struct fp_footprint *footprint, uint64_t number)
{
    if (!footprint->pages.count || footprint->pages.at[footprint->recent].number != number) {
        uint32_t *position = fp_map_slot(&footprint->positions, number, 0);
        if (!*position) {
            FP_PUSH(footprint->pages) = (struct fp_footprint_page){.number = number};
            *position = (uint32_t)footprint->pages.count;
        }
        footprint->recent = *position - 1;
    }
    return &footprint->pages.at[footprint->recent];
}

static inline void mark(struct fp_footprint_page *page, unsigned line, uint32_t touched, uint32_t written,
                        uint32_t again)
{
    page->again[line] |= again | (page->touched[line] & touched);
    page->touched[line] |= touched;
    page->written[line] |= written;
}

void fp_footprint_mark(struct fp_footprint *footprint, uint64_t line, uint32_t touched, uint32_t written)
{
    mark(page_of(footprint, line / FP_PAGE_LINES), line % FP_PAGE_LINES, touched, written, 0);
}

void fp_footprint_add(struct fp_footprint *to, const struct fp_footprint *from)
{
    FP_EACH (page, from->pages) {
        struct fp_footprint_page *sum = page_of(to, page->number);
        for (unsigned line = 0; line < FP_PAGE_LINES; line++)
            mark(sum, line, page->touched[line], page->written[line], page->again[line]);
    }
}

struct fp_footprint_size fp_footprint_size(const struct fp_footprint *footprint)
{
    struct fp_footprint_size size = {0};
    FP_EACH (page, footprint->pages) {
        for (unsigned line = 0; line < FP_PAGE_LINES; line++) {
            size.sectors += (unsigned)__builtin_popcount(fp_sectors_of(page->touched[line]));
            size.words += (unsigned)__builtin_popcount(page->touched[line]);
            size.written += (unsigned)__builtin_popcount(page->written[line]);
            size.read_only += (unsigned)__builtin_popcount(page->again[line] & ~page->written[line]);
            size.shared += (unsigned)__builtin_popcount(page->again[line] & page->written[line]);
        }
    }
    size.private = size.words - size.read_only - size.shared;
    return size;
}

void fp_footprint_free(struct fp_footprint *footprint)
{
    free(footprint->pages.at);
    fp_map_free(&footprint->positions);
    *footprint = (struct fp_footprint){0};
}
