/* A source that is written first and read back later. */
#ifndef SPOOL_H
#define SPOOL_H

#include "reader.h"

/* Past `memory` bytes the spool goes to a file in TMPDIR. That file has no name, so nothing can be
 * left behind. Read it with source_read and end it with source_close. */
struct source *spool_create(size_t memory);
bool spool_append(struct source *spool, const void *bytes, size_t size);
bool spool_sink(void *spool, struct span bytes);

/* Appends all that a reader without a block of its own has to give. */
bool spool_fill(struct source *spool, struct reader *reader);

/* A reader, still without a block, of all that has been appended. Those bytes have counted as
 * progress already. */
static inline struct reader spool_reader(struct source *spool)
{
    return (struct reader){.source = spool, .end = spool->size, .quiet = true};
}

#endif
