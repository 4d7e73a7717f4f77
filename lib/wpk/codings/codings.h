/* The ways to code a block of numbers. bytecost-formats(5) specifies them. */
#ifndef WPK_CODINGS_H
#define WPK_CODINGS_H

#include "wpk/codings/scales.h"
#include "wpk/rans/rans.h"
#include "wpk/types.h"

/* In values. A strip is decoded while it is in the cache. */
enum { STRIP_VALUES = 1024 };

/* Decoding may read so many bytes past a coding. */
enum { BODY_SLACK = 1 };

struct block {
    const struct number_type *type;
    uint8_t *bytes;
    size_t count;       /* of values, or of their blocks */
    const uint8_t *old; /* the values that it is coded against, or NULL */
    size_t row;         /* for encoding: the values in a row, or 0 */
};

/* What one thread keeps from block to block. Starts zeroed. */
struct workspace {
    struct buffer keys, raw, side, exceptions;
    struct scales scales;
    struct rans_decoder decoder;
};

struct coding {
    bool (*suits)(const struct number_type *type);
    /* Appends to `out`; or nothing, if the values do not allow this coding. */
    bool (*encode)(struct workspace *space, const struct block *block, struct buffer *out);
    /* Fails without a cause if the bytes are damaged. */
    bool (*decode)(struct workspace *space, struct span coded, const struct block *block);
};

extern const struct coding coding_floats, coding_palette, coding_fields, coding_steps, coding_delta,
    coding_masks, coding_pairs, coding_changes;

/* The changes coding is only for a block in which at most one value in so many has changed. */
enum { CHANGES_SHARE = 4 };

/* Room for so many keys, or NULL. */
static inline uint16_t *workspace_keys(struct workspace *space, size_t count)
{
    return buffer_reserve(&space->keys, count * sizeof(uint16_t)) ? space->keys.data : NULL;
}

static inline void workspace_free(struct workspace *space)
{
    buffer_free(&space->keys);
    buffer_free(&space->raw);
    buffer_free(&space->side);
    buffer_free(&space->exceptions);
}

static inline bool is_float_type(const struct number_type *type)
{
    return type->mantissa_bits;
}

#endif
