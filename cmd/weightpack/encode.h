/* Coding one segment of a plan. */
#ifndef WEIGHTPACK_ENCODE_H
#define WEIGHTPACK_ENCODE_H

#include <zstd.h>

#include "plan/plan.h"
#include "stats/floats.h"

/* Starts zeroed, and may be used again. */
struct encoded {
    const struct planned_segment *planned; /* the caller sets this */
    struct buffer bytes;                   /* as they were read */
    struct buffer payload, body;           /* the former is that of its record */
};

/* What one thread keeps from segment to segment. Starts zeroed. */
struct encode_space {
    struct workspace numbers;
    struct buffer pieces, commands, old, literals, frame, trial;
    struct float_tally *tally;
    ZSTD_CCtx *zstd;
};

struct encoding {
    const struct plan *plan;
    struct panels *panels;
    struct encoded *encoded;
    struct encode_space *space;
};

bool encode_segment(const struct encoding *encoding);

/* The same as one literal, which is all that zstd -3 would do. */
bool encode_plain(const struct encoding *encoding);

void encoded_free(void *item);
void encode_space_free(void *item);

/* classes.c: adds a piece without a type as pieces that are typed by the classes of its windows. */
bool add_classified(struct buffer *pieces, struct planned_piece piece, const uint8_t *bytes,
                    struct float_tally *tally);

/* numbers.c: gives a typed piece its best kind, which may be LITERAL, and appends its coding to the
 * body. */
bool encode_numbers(const struct encoding *encoding, struct planned_piece *piece, uint8_t *bytes);

#endif
