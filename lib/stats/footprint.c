#include "lib/stats/footprint.h"

enum { BATCH = 32, FEW_PAGES = 1024 };

static uint32_t page_position(struct fp_footprint *footprint, uint64_t number)
{
    if (!footprint->pages.count || footprint->recent_number != number) {
        uint32_t *position = fp_map_slot(&footprint->positions, number, 0);
        if (!*position) {
            FP_PUSH(footprint->pages) = (struct fp_footprint_page){.number = number};
            *position = (uint32_t)footprint->pages.count;
        }
        footprint->recent_number = number;
        footprint->recent_position = *position - 1;
    }
    return footprint->recent_position;
}

static inline void mark(struct fp_line_words *to, struct fp_line_words from)
{
    to->again |= from.again | (to->touched & from.touched);
    to->touched |= from.touched;
    to->written |= from.written;
}

/* Scattered lines miss the cache, and looking up several before marking any lets the misses overlap. */
void fp_footprint_mark(struct fp_footprint *footprint, const struct fp_line_use *uses, size_t count)
{
    for (size_t first = 0; first < count; first += BATCH) {
        uint32_t positions[BATCH];
        size_t batch = FP_MIN(count - first, BATCH);
        for (size_t i = 0; i < batch; i++)
            positions[i] = page_position(footprint, uses[first + i].number / FP_PAGE_LINES);
        for (size_t i = 0; i < batch; i++) {
            const struct fp_line_use *use = &uses[first + i];
            mark(&footprint->pages.at[positions[i]].lines[use->number % FP_PAGE_LINES],
                 (struct fp_line_words){use->touched, use->written, 0});
        }
    }
}

void fp_footprint_add(struct fp_footprint *to, const struct fp_footprint *from)
{
    FP_EACH (page, from->pages) {
        uint32_t position = page_position(to, page->number);
        for (unsigned line = 0; line < FP_PAGE_LINES; line++)
            mark(&to->pages.at[position].lines[line], page->lines[line]);
    }
}

void fp_footprint_take(struct fp_footprint *to, struct fp_footprint *from)
{
    if (from->pages.count > to->pages.count) {
        struct fp_footprint smaller = *to;
        *to = *from;
        *from = smaller;
    }
    fp_footprint_add(to, from);
    if (from->pages.capacity > FEW_PAGES)
        fp_footprint_free(from);
    from->pages.count = 0;
    fp_map_clear(&from->positions);
}

struct fp_footprint_size fp_footprint_size(const struct fp_footprint *footprint)
{
    struct fp_footprint_size size = {0};
    FP_EACH (page, footprint->pages) {
        for (const struct fp_line_words *line = page->lines; line < page->lines + FP_PAGE_LINES; line++) {
            size.sectors += (unsigned)__builtin_popcount(fp_sectors_of(line->touched));
            size.words += (unsigned)__builtin_popcount(line->touched);
            size.written += (unsigned)__builtin_popcount(line->written);
            size.read_only += (unsigned)__builtin_popcount(line->again & ~line->written);
            size.shared += (unsigned)__builtin_popcount(line->again & line->written);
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
