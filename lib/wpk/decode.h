/* What all decoders share: one block of numbers, and one zstd frame. */
#ifndef WPK_DECODE_H
#define WPK_DECODE_H

#include <zstd.h>

#include "base/huge.h"
#include "wpk/segment.h"

/* What one thread keeps from block to block. Starts zeroed. */
struct decode_space {
    struct workspace numbers;
    ZSTD_DCtx *zstd;
    struct buffer old, literals; /* for the caller */
};

void decode_space_free(void *item);

/* For a command that has a body. `old` has the values that it refers to, if it does. */
bool decode_block(struct decode_space *space, const struct command *command, const uint8_t *coded,
                  const uint8_t *old, uint8_t *bytes);

/* It must be one frame, of exactly `size` bytes. `*zstd` starts as NULL. */
bool decode_frame(ZSTD_DCtx **zstd, struct span frame, struct span dictionary, uint8_t *bytes,
                  size_t size);

#endif
