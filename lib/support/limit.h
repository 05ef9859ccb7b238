/* The process's memory limit.
 *
 * Code that can work in pieces asks how large a piece may be. Whatever it then allocates, the limit holds: once the
 * heap has taken its share, large blocks come from temporary files (spill.h). */
#ifndef FP_LIB_SUPPORT_LIMIT_H
#define FP_LIB_SUPPORT_LIMIT_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 0 means half of what the machine, the process's cgroup and its resource limits allow. Until this is called there is
 * no limit. Not while other threads allocate. */
void fp_set_memory_limit(uint64_t bytes);
uint64_t fp_memory_limit(void);

/* The lesser of `wanted` and one part in `parts` of the limit, and at least 1. */
uint64_t fp_memory_share(uint64_t wanted, unsigned parts);
/* Whether a block of that size may come from the heap. */
bool fp_heap_has_room(size_t bytes);

/* Reads a size such as 512M, 1.5GiB or 4096. */
bool fp_parse_size(const char *text, uint64_t *bytes);

#endif
