/* Images, read and written a row at a time.
 *
 * In memory a sample is a uint16_t whatever the depth, and a row interleaves its channels. Stored,
 * it is one byte, or two with the high one first if maxval is over 255. */
#ifndef IMAGE_IMAGE_H
#define IMAGE_IMAGE_H

#include "image/metadata.h"
#include "io/reader.h"

enum { MOST_NOTICES = 12, MOST_CHANNELS = 4, WIDTH_LIMIT = 1 << 20, HEIGHT_LIMIT = INT32_MAX };

/* Grey, grey and alpha, RGB, or RGB and alpha, with samples from 0 to maxval. */
struct shape {
    uint32_t width, height, channels, maxval;
};

struct image {
    struct shape shape;
    struct reader *reader;

    /* For the format to set. `finish` and `close` are optional. */
    bool (*read_row)(struct image *image, uint16_t *samples);
    bool (*finish)(struct image *image);
    void (*close)(struct image *image);
    void *state;

    struct png_metadata *metadata; /* NULL unless it is a PNG whose metadata is kept */
    uint32_t rows_read;
    const char *notices[MOST_NOTICES]; /* what was left out or reinterpreted */
};

static inline size_t shape_row_samples(const struct shape *shape)
{
    return (size_t)shape->width * shape->channels;
}

static inline size_t shape_sample_bytes(const struct shape *shape)
{
    return shape->maxval > 255 ? 2 : 1;
}

static inline uint64_t shape_bytes(const struct shape *shape)
{
    return (uint64_t)shape_row_samples(shape) * shape_sample_bytes(shape) * shape->height;
}

/* Swaps red and green. The coders take green first, since it says the most about the other two. */
static inline size_t green_first(size_t channel, size_t count)
{
    return count >= 3 && channel < 2 ? 1 - channel : channel;
}

/* The shape once the ranks in a palette have become its colours. `metadata` may be NULL. */
static inline struct shape shape_shown(const struct shape *shape,
                                       const struct png_metadata *metadata)
{
    const struct png_palette *palette = ranked_palette(metadata);

    return palette ? (struct shape){.width = shape->width,
                                    .height = shape->height,
                                    .channels = palette_channels(palette),
                                    .maxval = UINT8_MAX}
                   : *shape;
}

/* Fails on an empty image and on one past the limits. */
bool shape_check(const struct shape *shape);

/* Reads WxHxC, and if `tile` is not NULL an optional xTILE after it. */
bool shape_parse(const char *text, struct shape *shape, uint32_t *tile);

/* Whether the reader is at the signature of a PNG or Netpbm image. */
bool image_is_next(struct reader *reader);

/* Reads the header of a PNG or Netpbm image. Needs image_close whether it succeeds or not.
 * `metadata` is filled in as a PNG is read. Without it, the chunks that change how the picture
 * looks get notices. */
bool image_open(struct image *image, struct reader *reader, struct png_metadata *metadata);
void image_close(struct image *image);

/* Bare samples that must fill the input exactly, interleaved or one plane after another. */
bool image_open_bare(struct image *image, struct reader *reader, const struct shape *shape,
                     bool planar);

/* With the last row, this also checks how the image ends. */
bool image_read_row(struct image *image, uint16_t *samples);

enum image_layout { LAYOUT_NETPBM, LAYOUT_BARE, LAYOUT_PLANAR, LAYOUT_PNG };

/* Where an image is to be written, and how. */
struct image_output {
    struct sink sink;
    enum image_layout layout;
    const struct png_metadata *metadata; /* or NULL; it suits the shape, and for PNG has a spool */
};

struct image_writer {
    struct shape shape; /* of the rows that it is given */
    struct image_output output;
    uint8_t *stored;
    uint16_t *plane;
    struct source *planes[MOST_CHANNELS]; /* the later planes wait in spools */
    struct png_writer *png;
    uint32_t rows_written;
};

/* Hands `sink` the bytes of a spool from `offset` to `end`. */
bool spool_copy(struct source *spool, uint64_t offset, uint64_t end, struct sink sink);

/* Needs image_writer_close whether it succeeds or not. */
bool image_writer_open(struct image_writer *writer, const struct shape *shape,
                       struct image_output output);
bool image_write_row(struct image_writer *writer, const uint16_t *samples);

/* The same for rows in their stored form, in any layout but the planar one. */
bool image_write_stored(struct image_writer *writer, const uint8_t *stored, size_t rows);
void image_writer_close(struct image_writer *writer);

#endif
