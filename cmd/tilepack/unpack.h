/* Reading one .tpk file from a stream that may hold several. */
#ifndef TILEPACK_UNPACK_H
#define TILEPACK_UNPACK_H

#include "header.h"

/* Writes the image, unless that needs more than `memory`. */
bool tpk_unpack(struct reader *reader, uint64_t memory, struct image_output output);

/* Reads the header and checks the checksums, but decodes nothing. */
bool tpk_inspect(struct reader *reader, struct tpk_header *header, uint64_t *size);

#endif
