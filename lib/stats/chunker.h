/* Content-defined chunking: a stream is cut where a hash of the last 16 bytes is small, so equal
 * content gets equal chunks wherever it lies. */
#ifndef STATS_CHUNKER_H
#define STATS_CHUNKER_H

#include "io/sink.h"

enum { LEAST_MEAN_CHUNK = 64, LONGEST_CHUNK_FACTOR = 8 };

/* The caller sets `mean` and `sink`, and the rest starts zeroed. */
struct chunker {
    size_t mean;      /* a chunk has from a quarter of this to eight times this */
    struct sink sink; /* gets one chunk at a time */
    struct buffer pending;
};

/* The chunks do not depend on how the stream is divided among the calls. */
bool chunker_add(struct chunker *chunker, struct span bytes);
struct sink chunker_sink(struct chunker *chunker);

/* Ends the stream with a last chunk, of any size. Another stream may follow. */
bool chunker_flush(struct chunker *chunker);
void chunker_free(struct chunker *chunker);

#endif
