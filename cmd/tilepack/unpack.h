/* Reading one .tpk file from a stream that may hold several. */
#ifndef TILEPACK_UNPACK_H
#define TILEPACK_UNPACK_H

#include "base/workers.h"
#include "header.h"

/* Writes the image, on as many threads as fit in the memory. Fails if not even one does.
 * With `restores_png`, what was a PNG is written as one, whatever the layout. */
bool tpk_unpack(struct reader *reader, struct budget budget, struct image_output output,
                bool restores_png);

struct tpk_summary {
    struct tpk_header header;
    struct shape shown; /* as Netpbm gets it */
    uint64_t size;
};

/* Reads the header and the metadata, and checks the checksums, but decodes no pixels. */
bool tpk_inspect(struct reader *reader, struct tpk_summary *summary);

#endif
