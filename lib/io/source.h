/* Bytes by offset. Each kind of source has a struct that starts with `struct source`, and a table
 * of functions: files and pipes (file.c), spools (spool.c), stretches of another source (slice.c),
 * URLs (partls/http.c), and what partls sends (served.c). */
#ifndef IO_SOURCE_H
#define IO_SOURCE_H

#include <stdatomic.h>

#include "io/sink.h"

/* The size of a pipe, and the end of an extent that runs as far as its pipe does. */
#define UNBOUNDED UINT64_MAX

struct source {
    const struct source_ops *ops;
    char *path;
    uint64_t size;
    bool seekable;    /* if so, any thread may read at any offset; if not, offsets must ascend */
    bool remote;      /* each read may cost a request */
    bool in_blocks;   /* it decodes what is read, so a byte that is not needed may cost much */
    uint64_t claimed; /* if not seekable: where the latest range asked of it ends */
    atomic_int users;
};

/* Bytes that a source decodes together. */
struct source_block {
    uint64_t offset, end;
};

struct source_ops {
    /* Gets at least one byte to read, all below source->size. Only a pipe may deliver fewer, and
     * then sets source->size. */
    bool (*read)(struct source *source, uint64_t offset, void *bytes, size_t size);
    /* Optional. Delivers a whole extent at less cost than reading it block by block. */
    bool (*stream)(struct source *source, uint64_t offset, uint64_t size, struct sink sink);
    /* Releases all but the struct itself. */
    void (*close)(struct source *source);
    /* Optional. A new descriptor of a file in which the bytes start at `base`, or -1. */
    int (*descriptor)(struct source *source, uint64_t *base);
    /* For a source that is `in_blocks`. The block with this byte, so that a reader
     * of headers need not read ahead into the next. */
    struct source_block (*block)(struct source *source, uint64_t offset);
};

/* Allocates a zeroed struct of `size` bytes that starts with a source. */
void *source_create(const struct source_ops *ops, size_t size, const char *path);

bool source_rename(struct source *source, const char *path);

/* Reads `size` bytes, or fewer only at the end. A pipe's `size` is known once that is met. */
bool source_read(struct source *source, uint64_t offset, void *bytes, size_t size, size_t *got);

/* The same, but the end is an error. */
bool source_read_all(struct source *source, uint64_t offset, void *bytes, size_t size);

/* The block with this byte, which lies in the source. If it has no blocks, that is all of it. */
struct source_block source_block_at(struct source *source, uint64_t offset);

/* Lowers `size` to the bytes from `offset` on that lie in one block of the source. */
size_t source_within_block(struct source *source, uint64_t offset, size_t size);

/* Each source_share needs a source_close of its own. NULL may be closed. */
struct source *source_share(struct source *source);
void source_close(struct source *source);

/* A stretch of a seekable source, under a path of its own. It keeps a share of that source. */
struct source *source_slice(struct source *whole, uint64_t offset, uint64_t size, const char *path);

/* Whether the path is an http(s) URL. */
bool is_url(const char *path);

#endif
