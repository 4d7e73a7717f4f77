/* The fast profile: an image as bands, which are packed and unpacked on several threads.
 *
 * fast.c cuts the bands. choose.c decides, from what content.c sees in one, which of the methods of
 * method.c to try. Those use the coders of photo.h, graphics.h and general.h, after reduce.h,
 * palette.h or insets.h has prepared the band. */
#ifndef TILEPACK_FAST_FAST_H
#define TILEPACK_FAST_FAST_H

#include "base/workers.h"
#include "tilepack/file.h"

/* A band has at most 2^bits pixels, or else one row. */
enum { LEAST_BAND_BITS = 14, MOST_BAND_BITS = 24 };

/* The bits that suit an image, if memory is no concern. */
uint8_t fast_band_bits(const struct shape *shape);

/* What unpacking allocates for each thread. It does not depend on the height. */
uint64_t fast_memory(const struct shape *shape, unsigned band_bits);

/* Hands `sink` the bands, and lowers `band_bits` to what the largest of them needs.
 * `is_indexed` is as in struct band. */
bool fast_pack(struct image *image, bool is_indexed, uint8_t *band_bits, struct budget budget,
               struct sink sink);

bool fast_unpack(struct tpk_file *file, int threads, struct image_writer *writer);

#endif
