/* Blocks of memory that lie in temporary files, for what does not fit under the memory limit. Internal to this folder.
 *
 * A block is a shared mapping of a file with no name in $TMPDIR, or else /var/tmp. A thread unmaps pages of such blocks
 * whenever the process nears its limit; they stay in the system's file cache, or on the disk once the system wants the
 * memory. The build routes free() through here, so that callers need not know which kind of block they hold. */
#ifndef FP_LIB_SUPPORT_SPILL_H
#define FP_LIB_SUPPORT_SPILL_H
#include <stddef.h>
#include <stdint.h>

/* Zeroed, or NULL if the folder has no room. `owner` is a number for fp_spill_free_all. */
void *fp_spill_alloc(size_t bytes, uint64_t owner);
/* 0 if the block is not one of these. */
size_t fp_spill_size(const void *block);
void fp_spill_free_all(uint64_t owner);

#endif
