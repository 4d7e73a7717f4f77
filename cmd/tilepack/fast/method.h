/* The ways to code a band. Its first byte says which one it has. */
#ifndef TILEPACK_FAST_METHOD_H
#define TILEPACK_FAST_METHOD_H

#include "palette.h"
#include "reduce.h"

enum method {
    METHOD_STORED,
    METHOD_ZSTD,
    METHOD_ZSTD_MED,
    METHOD_PHOTO,
    METHOD_GRAPHICS,
    METHOD_PALETTE_GRAPHICS,
    METHOD_PALETTE_ZSTD,
    METHOD_INSETS, /* other methods, for the background and for each inset */
};

/* A band, and what an encoder has found out about it. */
struct analysis {
    const struct band *band;
    struct reduction reduction; /* zeroed until it is looked for */
    struct palette palette;     /* likewise */
    uint8_t *indexes;
    int zstd_level;
};

/* Appends the band under any method but the last, for band_decode to read. */
bool method_encode(struct analysis *analysis, enum method method, struct buffer *coded);

#endif
