/* Reading one .tpk file from a stream that may hold several. */
#ifndef TPK_UNPACK_H
#define TPK_UNPACK_H

#include "tpk/header.h"

/* Writes the image to standard output, unless that needs more than `memory`. */
bool tpk_unpack(struct reader *reader, uint64_t memory, enum image_layout layout);

/* Reads the header and checks the checksums, but decodes nothing. */
bool tpk_inspect(struct reader *reader, struct tpk_header *header, uint64_t *size);

#endif
