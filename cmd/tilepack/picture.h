/* An image kept in a spool, so that several candidates can read it at once. */
#ifndef TILEPACK_PICTURE_H
#define TILEPACK_PICTURE_H

#include "mix/value_map.h"

struct picture {
    struct shape shape;
    struct source *spool;
    struct value_map *map; /* the values that the whole image uses */
};

/* The caller releases the spool and the map, whether this succeeds or not. */
bool picture_read(struct picture *picture, struct image *image);

/* The rows on which candidates are tried first. They have their own spool, and the same map. */
bool picture_sample(struct picture *sample, const struct picture *whole, uint8_t grid);

/* The side of the tiles that it is made of, or 0. */
bool picture_grid(const struct picture *picture, uint8_t *grid);

/* Reads it from the top, as an image. picture_close is needed whether that succeeds or not. */
struct picture_reader {
    struct image image;
    struct reader reader;
};

bool picture_open(struct picture_reader *reader, const struct picture *picture);
void picture_close(struct picture_reader *reader);

#endif
