/* What a compressed stream spent on each stretch of its plain bytes. While it is unpacked, the
 * decoder gets its input in small steps, and each step that yields bytes leaves a mark. */
#ifndef PARTS_SPENDING_H
#define PARTS_SPENDING_H

#include "io/source.h"

/* The most that a zstd block unpacks to. Its decoder takes a whole block before it yields any. */
enum { SPENDING_BLOCK = 128 << 10 };

struct spending {
    size_t step; /* of input */
    struct buffer marks;
    struct source *plain; /* the unpacked bytes, once they are all there; borrowed */
    uint32_t *costs;      /* the estimated cost before each piece of one block */
    size_t costed;        /* the number of the mark that ends that block, or 0 */
};

/* For a stream of `packed` bytes in a file of `file_size`. */
void spending_start(struct spending *spending, uint64_t packed, uint64_t file_size);
void spending_free(struct spending *spending);

/* Notes that the first `packed` bytes have given the first `plain`. */
bool spending_mark(struct spending *spending, uint64_t packed, uint64_t plain);

/* The packed bytes that went into the plain bytes before `offset`. It never falls as that rises. */
bool spending_before(struct spending *spending, uint64_t offset, uint64_t *packed);

#endif
