/* What the image formats offer to image.c and writer.c. */
#ifndef IMAGE_FORMATS_H
#define IMAGE_FORMATS_H

#include "image/image.h"

enum { NETPBM_HEADER_SIZE = 128, IMAGE_SPOOL_MEMORY = 4 << 20 };

/* Each starts at the first byte of its signature. */
bool png_open(struct image *image);
bool netpbm_open(struct image *image);

/* These take stored rows. A PNG holds only some depths. */
bool png_writer_open(struct image_writer *writer);
bool png_writer_put(struct image_writer *writer, const uint8_t *stored);
void png_writer_close(struct image_writer *writer);

/* Adds a constant text to the image's notices, unless it is there. */
void image_notice(struct image *image, const char *text);

/* Whether the reader is at the signature of a Netpbm image, as far as its block shows. */
bool netpbm_is_next(struct reader *reader);

/* Gives notice if a PNG chunk, of which these are the first bytes, changes how the picture looks.
 */
void png_inspect_chunk(struct image *image, uint32_t type, struct span data);

/* An image of known shape whose first planes, or all, are stored one after another in a spool. */
bool planes_open(struct image *image, struct source *spool);

/* Returns the length of the header. */
size_t netpbm_header(char text[NETPBM_HEADER_SIZE], const struct shape *shape);

/* Reads a row of stored samples, as binary Netpbm and bare input have them. */
bool bare_read_row(struct image *image, uint16_t *samples);

#endif
