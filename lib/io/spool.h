/* A source that is written first and read back later. */
#ifndef IO_SPOOL_H
#define IO_SPOOL_H

#include "io/reader.h"

/* Past `memory` bytes the spool goes to a file in TMPDIR. That file has no name, so nothing can be
 * left behind. Read it with source_read and end it with source_close. */
struct source *spool_create(size_t memory);
bool spool_append(struct source *spool, const void *bytes, size_t size);
struct sink spool_sink(struct source *spool);

/* Writes into a nameless file in TMPDIR, at any offset. The file is made if `*fd` is -1. */
bool temporary_write(int *fd, uint64_t offset, struct span bytes);

/* TMPDIR, or its default. */
const char *spool_folder(void);

/* Returns a share of a seekable source, or a spool with the path and all the bytes of a pipe. */
struct source *spool_if_pipe(struct source *source, size_t memory);

/* A reader, still without a block, of all that has been appended. Those bytes have counted as
 * progress already. */
static inline struct reader spool_reader(struct source *spool)
{
    return (struct reader){.source = spool, .end = spool->size, .quiet = true};
}

#endif
