/* Allocation, growable arrays and arenas. None returns NULL: without memory the current attempt (attempt.h) is given
 * up, or else the process says so and exits with 2. A block is ended with free() and resized with fp_resize alone. */
#ifndef FP_LIB_SUPPORT_MEMORY_H
#define FP_LIB_SUPPORT_MEMORY_H
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define FP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define FP_COUNT(array) (sizeof(array) / sizeof *(array))
/* -1, 0 or 1, for qsort. */
#define FP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For a short-lived command: keeps freed memory for reuse, which is cheaper than getting it from the system again. */
void fp_memory_tune(void);
/* After that: lets the calling thread's small blocks lie in huge pages too, which a short run would not repay. */
void fp_memory_expect_work(void);

_Noreturn void fp_out_of_memory(void);
/* Zeroed. */
void *fp_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, at the start of a cache line, for vectors. */
void *fp_alloc_aligned(size_t count, size_t size) __attribute__((returns_nonnull));
void *fp_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *fp_copy_string(const char *text) __attribute__((returns_nonnull));
char *fp_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *fp_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0), returns_nonnull));
#define FP_NEW(pointer, count) ((pointer) = fp_alloc(count, sizeof(__typeof__(*(pointer)))))

/* A growable array; all zeros is an empty one. The macros evaluate the vector more than once. */
#define FP_VEC(type)            \
    struct {                    \
        __typeof__(type) *at;   \
        size_t count, capacity; \
    }
void *fp_vec_grow(void *at, size_t *capacity, size_t needed, size_t size) __attribute__((returns_nonnull));
#define FP_RESERVE(vec, needed)                         \
    ((void)((!(vec).at || (needed) > (vec).capacity) && \
            ((vec).at = fp_vec_grow((vec).at, &(vec).capacity, needed, sizeof(__typeof__(*(vec).at))))))
/* The new last element, as an lvalue with no value yet. */
#define FP_PUSH(vec) (*(FP_RESERVE(vec, (vec).count + 1), &(vec).at[(vec).count++]))
#define FP_EACH(item, vec) for (__typeof__(&*(vec).at) item = (vec).at; item && item < (vec).at + (vec).count; item++)
#define FP_SORT(vec, compare) \
    ((vec).count > 1 ? qsort((vec).at, (vec).count, sizeof(__typeof__(*(vec).at)), compare) : (void)0)

/* Many allocations that end together; all zeros is an empty one. One thread at a time. */
struct fp_arena {
    struct fp_arena_slab *slabs;
    char *next;
    size_t left, total;
};

void *fp_arena_refill(struct fp_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* Aligned to 8 bytes, and not zeroed. */
static inline void *fp_arena_take(struct fp_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes >= arena->left)
        return fp_arena_refill(arena, count, size);
    bytes = (bytes + 7) & ~(size_t)7;
    arena->left -= bytes;
    arena->next += bytes;
    return arena->next - bytes;
}

void *fp_arena_zeroed(struct fp_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *fp_arena_copy(struct fp_arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
/* Takes over what `other` holds, and leaves that empty. */
void fp_arena_absorb(struct fp_arena *arena, struct fp_arena *other);
void fp_arena_free(struct fp_arena *arena);

#endif
