/* Cutting a file into segments, and coding one. */
#ifndef WEIGHTPACK_SEGMENT_H
#define WEIGHTPACK_SEGMENT_H

#include <zstd.h>

#include "repeats.h"
#include "stats/floats.h"
#include "wpk/format.h"

/* What the first pass found. */
struct first_pass {
    struct regions regions, base; /* the latter may have no source */
    struct repeats repeats;
};

struct segment {
    uint64_t offset, size;
    uint64_t history; /* the size of the segment before, if zstd may refer to it */
    uint64_t uncopied;
    struct buffer
        pieces; /* commands that are copies, or else LITERAL with a type and perhaps a source */
    struct buffer commands; /* as they were coded */
    struct buffer frame, coded;
};

/* Starts zeroed, but for the first_pass. */
struct planner {
    const struct first_pass *first_pass;
    uint64_t offset, history;
    size_t region, copy;
};

/* Sets `offset`, `size`, `history`, `uncopied` and `pieces`. The segment is empty at the end. */
bool segment_plan(struct planner *planner, struct segment *segment);

/* What one thread keeps from segment to segment. Starts zeroed. */
struct segment_space {
    struct workspace numbers;
    struct buffer bytes, old, literals, trial;
    struct float_tally *tally;
    ZSTD_CCtx *zstd;
};

/* Sets `commands`, `frame` and `coded`. */
bool segment_encode(const struct first_pass *first_pass, struct segment *segment,
                    struct segment_space *space);

/* classes.c: adds the commands for a piece without a type, typed by the classes of its windows. */
bool segment_add_classified(struct buffer *commands, struct command piece, const uint8_t *bytes,
                            struct float_tally *tally);

void segment_free(void *item);
void segment_space_free(void *item);

#endif
