/* Between the records of one strip of tiles and its rows, in both directions.
 *
 * Nothing is allocated for a strip until it is there, so memory follows the bytes that really
 * came, and not what a header claims. */
#ifndef TILES_RECORDS_H
#define TILES_RECORDS_H

#include "tiles/tile.h"

/* One run of tiles: an interleaved image, or one plane. */
struct records {
    struct tiling tiling; /* with the shape of the run */
    struct ring ring;
    struct buffer rows; /* the last row of the strip above, and then this strip's */
    struct buffer scratch;
    uint64_t first;  /* tile of the next strip */
    uint32_t height; /* of the latest strip */
};

/* Needs records_close whether it succeeds or not. */
bool records_open(struct records *records, const struct tiling *tiling);
void records_close(struct records *records);

/* How many rows the next strip has; 0 after the last. */
uint32_t records_next_height(const struct records *records);

/* The bytes in a record of the next strip, with its mode byte and selector. */
size_t records_size(const struct records *records, size_t tile, unsigned mode);

/* Fails on a mode that no tile has. */
bool records_check_mode(const struct records *records, size_t tile, unsigned mode);

/* Restores the next strip from all its records. */
bool records_restore(struct records *records, const uint8_t *bytes);

/* The reverse: appends the next strip's records, given its rows and each tile's `heads`, which are
 * the mode bytes and selectors in a row. */
bool records_write(struct records *records, const uint16_t *rows, const uint8_t *heads,
                   struct buffer *stream);

/* A row of the latest strip. The rest follow it. */
static inline uint16_t *records_row(const struct records *records, size_t y)
{
    return (uint16_t *)records->rows.data + (y + 1) * shape_row_samples(&records->tiling.shape);
}

#endif
