/* Decoding a whole .wpk file as a stream. */
#ifndef WPK_UNPACK_H
#define WPK_UNPACK_H

#include "base/workers.h"
#include "wpk/reader.h"

struct lost_range {
    uint64_t offset, end;
};

struct unpacking {
    struct source *base; /* the right one, if the file has one */
    struct budget budget;
    struct sink sink;
    struct buffer lost; /* out: where a salvage has written zeros, in order; the caller frees it */
};

/* For a reader that has just been opened, of either version. Only bytes whose checksums have held
 * are decoded. A salvage succeeds in spite of damage, and sets the reader's `damaged`. */
bool wpk_unpack(struct wpk_reader *reader, struct unpacking *unpacking);

/* How many threads fit in the budget, if each takes `each` bytes beside the `fixed` ones. */
int threads_within(struct budget budget, uint64_t fixed, uint64_t each);

#endif
