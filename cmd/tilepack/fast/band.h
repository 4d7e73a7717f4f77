/* A band: rows of an image that are coded without reference to any others. */
#ifndef TILEPACK_FAST_BAND_H
#define TILEPACK_FAST_BAND_H

#include "image/image.h"

/* The decoders may read this far past a band's coded bytes before they notice damage. */
enum { BAND_OVERREAD = 9 << 10 };

struct band {
    struct shape shape; /* its height is the band's */
    uint8_t *stored;    /* the samples, as Netpbm has them */

    /* Only an encoder needs these. */
    uint32_t top;    /* its first row in the image */
    bool is_indexed; /* its samples stand for colours, so they do not suit a linear predictor */
};

static inline size_t band_pixel_bytes(const struct band *band)
{
    return band->shape.channels * shape_sample_bytes(&band->shape);
}

static inline size_t band_row_bytes(const struct band *band)
{
    return band->shape.width * band_pixel_bytes(band);
}

static inline uint8_t *band_row(const struct band *band, size_t y)
{
    return band->stored + y * band_row_bytes(band);
}

/* Red and blue, in the order of green_first, are coded as differences from green. */
static inline bool band_subtracts_green(size_t channel, size_t count)
{
    return count >= 3 && (channel == 1 || channel == 2);
}

enum content_kind { CONTENT_PHOTO, CONTENT_UNSURE, CONTENT_GRAPHICS };

/* What a sample of the rows shows. */
struct content {
    enum content_kind kind;
    uint32_t colors; /* roughly how many */
    bool has_color;  /* and not only greys */
    bool has_blanks; /* over a quarter of it */
};

struct content content_of(const struct band *band);

/* Codes the band in the way that suits it, which takes at most one byte more than its samples. */
bool band_encode(const struct band *band, struct content content, struct buffer *coded);
bool band_decode(const struct band *band, struct span coded);

/* The most that band_decode allocates. */
uint64_t band_decode_memory(const struct shape *shape);

#endif
