/* What each of several candidates would cost after the same bytes, which are worked on only once
 * where the library allows it. Only costs after one history can be compared. */
#ifndef CODEC_HISTORY_H
#define CODEC_HISTORY_H

#include "codec/codec.h"
#include "codec/deflate/count.h"

/* The caller sets `backend`, and the rest starts zeroed. */
struct history {
    struct backend backend;
    struct buffer bytes;
    struct deflate_counter counter; /* zlib's, near the end of the bytes */
    void *workspace;
    const void *dictionary; /* zstd's, of the first `in_dictionary` bytes; or NULL */
    size_t in_dictionary;
};

/* Appends the bytes, and keeps the last `limit`. */
bool history_add(struct history *history, struct span bytes, size_t limit);

/* Call between the last history_add and history_cost, with about the size of a candidate. */
bool history_prepare(struct history *history, size_t candidate_size);

/* On any thread. */
bool history_cost(const struct history *history, struct span candidate, uint64_t *cost);

void history_free(struct history *history);

#endif
