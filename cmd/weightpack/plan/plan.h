/* The plan of a packed file: its segments, their pieces, and what each may refer to. It is made
 * before anything is written, since a segment says when it is last referred to. */
#ifndef WEIGHTPACK_PLAN_H
#define WEIGHTPACK_PLAN_H

#include "repeats.h"
#include "wpk/segment.h"

/* A run of pieces without a type, within one file, that may be coded as one PATCH instead. */
struct planned_patch {
    uint64_t source; /* of its prefix in the base */
    size_t prefix, size, piece_count;
};

/* A piece lies within one region. */
struct planned_piece {
    /* A COPY, ZEROS, or else a LITERAL that is still to be coded, with its type, perhaps UNTYPED.
     */
    struct command command;
    bool has_relative; /* then `command.from` is that */
    uint8_t depth;
    size_t row;
    float plain_share, share;   /* as in struct relation */
    struct planned_patch patch; /* of the run that it starts; else its size is 0 */
};

struct planned_segment {
    uint64_t offset, last_use;
    size_t size;
    size_t uncopied;   /* the bytes that are to be coded */
    size_t dictionary; /* the bytes before it that zstd may refer to */
    size_t first_piece, piece_count;
    bool is_reread;      /* as a relative or a dictionary, and not just by a copy */
    bool is_later_slice; /* after plan_slice: it stands for no record of its own */
};

/* Starts zeroed. */
struct plan {
    struct regions regions, base; /* the latter may have no source */
    struct repeats repeats;
    bool *is_left_out; /* for each file of the base: whether to do without it; may be NULL */

    struct buffer pieces, segments;
};

/* For a plan that has its regions and its repeats. It replaces any earlier segments. */
bool plan_segments(struct plan *plan);
void plan_free(struct plan *plan);

/* slices.c: cuts the segments finer where the bytes have no type, and measures their shares. The
 * plan is then good for an estimate, and no longer for writing a file. */
bool plan_slice(struct plan *plan, int threads);

static inline size_t plan_piece_count(const struct plan *plan)
{
    return plan->pieces.size / sizeof(struct planned_piece);
}

static inline struct planned_piece *plan_piece(const struct plan *plan, size_t number)
{
    return (struct planned_piece *)plan->pieces.data + number;
}

static inline size_t plan_segment_count(const struct plan *plan)
{
    return plan->segments.size / sizeof(struct planned_segment);
}

static inline struct planned_segment *plan_segment(const struct plan *plan, size_t number)
{
    return (struct planned_segment *)plan->segments.data + number;
}

static inline bool piece_refers(const struct planned_piece *piece)
{
    return piece->command.kind == COPY || piece->has_relative;
}

/* How many pieces go together from this one on: those of its patch, or just itself. */
static inline size_t piece_span(const struct planned_piece *piece)
{
    return MAX(piece->patch.piece_count, 1);
}

/* Whether any of these bytes of the base are in a file that is left out. */
bool plan_leaves_out(const struct plan *plan, uint64_t offset, uint64_t size);

/* depth.c: the bytes that a piece refers to, from its `source` on; 0 if there are none. */
uint64_t piece_extent(const struct planned_piece *piece);

/* depth.c: how many references deep a range lies, as far as there are pieces. */
int plan_depth(const struct plan *plan, uint64_t offset, uint64_t size);

/* depth.c: sets a piece's depth, which for one that is to be coded is at least `least`. A reference
 * that would lie too deep is dropped. */
void plan_settle_depth(const struct plan *plan, struct planned_piece *piece, int least);

/* depth.c: for the last segment, once it is whole. Gives it a dictionary if that is likely to pay,
 * and makes it the last use of all that it refers to. */
void plan_close_segment(struct plan *plan);

#endif
