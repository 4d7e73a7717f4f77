/* Making a zstd frame. */
#ifndef WEIGHTPACK_FRAMES_H
#define WEIGHTPACK_FRAMES_H

#include <zstd.h>

#include "base/buffer.h"

enum effort {
    TRIAL,    /* as zstd -3 */
    QUICK,    /* makes up for having many frames, against one stream of zstd -3 */
    SPLIT,    /* also ends a block where the bytes change in kind */
    THOROUGH, /* also finds more matches, as a newer zstd than the linked one may */
    UTMOST,   /* also searches longer for each match; too slow for all but tiny files */
};

/* Replaces the contents of `frame`. Matches may reach back into the history. */
bool frame_compress(ZSTD_CCtx *zstd, enum effort effort, struct span history, struct span bytes,
                    struct buffer *frame);

/* The same with a prefix of up to PREFIX_LIMIT bytes, as zstd --patch-from. */
bool frame_patch(ZSTD_CCtx *zstd, struct span prefix, struct span bytes, struct buffer *frame);

#endif
