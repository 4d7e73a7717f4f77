/* Bytes by offset, from a file, a pipe or a spool. */
#ifndef SOURCE_H
#define SOURCE_H

#include <stdatomic.h>

#include "buffer.h"

/* The size of a pipe, and the end of an extent that runs as far as its pipe does. */
#define UNBOUNDED UINT64_MAX

struct source {
    char *path;
    uint64_t size;
    bool seekable;    /* if so, any thread may read at any offset; if not, offsets must ascend */
    uint64_t claimed; /* where the latest range asked of a pipe ends */

    int fd;
    uint64_t base;      /* where offset 0 lies in the file */
    uint64_t position;  /* how much of a pipe has been read */
    struct buffer held; /* the head of a pipe, or the tail of a spool */
    uint64_t held_at;
    size_t held_limit;
    atomic_int users;
};

/* "-" is standard input. Refuses a directory and a Git LFS pointer. */
struct source *source_open(const char *path);

/* Fails, saying so, if these bytes are the whole of a Git LFS pointer. */
bool source_check_pointer(struct span head);

/* Whether the path is an http(s) URL. */
bool is_url(const char *path);

/* A source with no bytes and no file yet. */
struct source *source_create(const char *path);

/* Reads `size` bytes, or fewer only at the end. A pipe's `size` is known once that is met. */
bool source_read(struct source *source, uint64_t offset, void *bytes, size_t size, size_t *got);

/* Each source_share needs a source_close of its own. NULL may be closed. */
struct source *source_share(struct source *source);
void source_close(struct source *source);

#endif
