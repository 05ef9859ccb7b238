/* What must be known of a scene's strong accesses before it is replayed, because it depends on what comes later: which
 * compare-and-swaps fail, which addresses are flags or locks, and where the critical sections are. */
#ifndef FP_LIB_ANALYSIS_SCENE_SURVEY_H
#define FP_LIB_ANALYSIS_SCENE_SURVEY_H
#include "lib/analysis/scene/scene.h"

/* An address with strong accesses. */
struct fp_cell {
    struct fp_place first, farthest; /* its first access, and one as far from that as any */
    uint64_t free_value;             /* what it was last taken from */
    uint16_t first_thread;
    uint8_t spread; /* enum fp_scope: the narrowest that holds all its threads; NONE for one thread */
    bool written, atomic, has_volatile;
    bool stored; /* by a strong store */
    bool spun, lock, taken;
    bool meddled; /* a write other than taking it from `free_value` and putting that back changed it */
};

/* About one turn that is a strong access. */
struct fp_note {
    uint32_t *cells;    /* one for each lane: use fp_cell_at */
    uint32_t failed;    /* lanes whose compare-and-swap wrote nothing, on both of its records */
    uint32_t cut_off;   /* lanes whose compare-and-swap may not have written: the launch stopped before its result */
    uint32_t publishes; /* lanes that write directly after a fence */
};

enum { FP_DEVICE_SCOPES = 3 }; /* cta, cluster and gpu: within one device, sys adds nothing */

/* Where some lanes of a warp hold a lock, between two positions. */
struct fp_section {
    uint64_t from, to;
    uint32_t warp, mask, cell;
    /* For each scope, how far after `from` the first acquire that wide stands, and the last release. */
    uint32_t acquired[FP_DEVICE_SCOPES], released[FP_DEVICE_SCOPES];
    bool shared; /* with other threads, which barriers placed in it */
};

/* The widest scope at which both ends of the section guard a position in it; NONE if they do not. */
enum fp_scope fp_section_cover(const struct fp_section *section, uint64_t position);

struct fp_survey {
    const struct fp_scene *scene;
    FP_VEC(struct fp_cell) cells;
    struct fp_map cell_numbers; /* from 1 */
    struct fp_block_survey {
        struct fp_note **notes;       /* for each segment, for each turn */
        const uint32_t *cell_numbers; /* NULL, or what the numbers in its notes stand for */
    } * blocks;
    FP_VEC(struct fp_section) sections; /* by warp, then `from` */
    struct fp_map locking_sites;
    struct fp_arena arena;
};

void fp_survey_scene(struct fp_survey *survey, const struct fp_scene *scene);
/* Adds the survey of some later clusters, from block `first` up to `end`, and takes over its memory. */
void fp_survey_join(struct fp_survey *survey, struct fp_survey *part, uint32_t first, uint32_t end);
void fp_survey_free(struct fp_survey *survey);

/* For a step that fp_is_strong_in the scene. */
static inline struct fp_note *fp_note_of(const struct fp_survey *survey, uint32_t block,
                                         const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_segment *first = survey->scene->blocks.at[block].block->segments;
    return &survey->blocks[block].notes[segment - first][step->values];
}

/* The lanes of a strong write that cannot be shown to have written. */
static inline uint32_t fp_only_reading(const struct fp_note *note)
{
    return note->failed | note->cut_off;
}

static inline uint32_t fp_cell_at(const struct fp_survey *survey, uint32_t block, const struct fp_note *note,
                                  uint32_t mask, unsigned lane)
{
    uint32_t cell = note->cells[fp_lane_rank(mask, lane)];
    return survey->blocks[block].cell_numbers ? survey->blocks[block].cell_numbers[cell] : cell;
}

/* NULL if the address has no strong access. */
const struct fp_cell *fp_cell_find(const struct fp_survey *survey, uint64_t address, uint32_t tag);

/* The scope at which advice must take a cell to be shared; NONE if it need not. An atomic on global memory that no
 * other thread met is no evidence of a narrow scope. */
static inline enum fp_scope fp_shared_at(const struct fp_cell *cell)
{
    if (cell->written && cell->spread != FP_SCOPE_NONE)
        return FP_MIN(cell->spread, FP_SCOPE_GPU);
    return cell->atomic && fp_place_step(cell->first)->space == FP_SPACE_GLOBAL ? FP_SCOPE_GPU : FP_SCOPE_NONE;
}

/* Whether a strong write only takes a lock or adds zero, and so is not meant to release. */
bool fp_write_is_idle(const struct fp_survey *survey, uint32_t site, uint32_t cell, const struct fp_operand *value,
                      uint32_t mask, unsigned lane);

#endif
