/* Reading one .tpk file from a stream that may hold several. */
#ifndef TILEPACK_UNPACK_H
#define TILEPACK_UNPACK_H

#include "base/workers.h"
#include "header.h"

/* Writes the image, on as many threads as fit in the memory. Fails if not even one does. */
bool tpk_unpack(struct reader *reader, struct budget budget, struct image_output output);

/* Reads the header and checks the checksums, but decodes nothing. */
bool tpk_inspect(struct reader *reader, struct tpk_header *header, uint64_t *size);

#endif
