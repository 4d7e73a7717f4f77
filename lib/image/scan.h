/* An image read from the top with a sliding pair of rows, as prediction needs them. */
#ifndef IMAGE_SCAN_H
#define IMAGE_SCAN_H

#include "image/image.h"

struct scan {
    struct image *image;
    uint16_t *above; /* NULL at the first row */
    uint16_t *row;
    uint16_t *result; /* a spare row */
    uint16_t *memory;
};

/* Needs scan_close whether it succeeds or not. */
bool scan_open(struct scan *scan, struct image *image);
bool scan_next_row(struct scan *scan);
void scan_close(struct scan *scan);

#endif
