/* A container's bytes by offset, from any source, behind a small cache.
 *
 * Failure is sticky: after the first, reads give zeros and the cause stays that of the first. So a
 * parser can read a whole record and check `failed` once. */
#ifndef PARTS_CONTAINER_H
#define PARTS_CONTAINER_H

#include "base/error.h"
#include "io/source.h"

enum { CACHE_BLOCKS = 16, NAME_LIMIT = 65535 };

struct cache_block {
    struct buffer bytes;
    uint64_t offset, used;
};

struct container {
    uint64_t size;
    bool big_endian; /* for number_at */
    bool failed;
    bool malformed;   /* the failure lies in the bytes, and not in getting them */
    const char *kind; /* for messages: "zip" */

    const char *path; /* its address; "-" for any pipe. The source that was given owns it. */
    struct source *source;
    struct cache_block blocks[CACHE_BLOCKS];
    struct cache_block *latest, *in_use; /* the last to be fetched, and to be read */
    uint64_t clock;
    struct buffer text;
};

/* Needs container_close whether it succeeds or not. A pipe is spooled. */
bool container_open(struct container *container, struct source *source);
void container_close(struct container *container);

/* Reads the first 16K, or as much as there is, or only what the source's first block has of that.
 * container_open does so itself, unless the source is in blocks. */
bool container_read_head(struct container *container, bool one_block);

/* What has been read of those. Valid until the next read. */
struct span container_head(struct container *container);

/* Fetches a stretch that is about to be read in one request, if the container is remote. */
void container_prefetch(struct container *container, uint64_t offset, uint64_t size);

/* Hands a stretch to `sink`, past the cache. */
bool container_stream(struct container *container, uint64_t offset, uint64_t size,
                      struct sink sink);

/* Fails unless the stretch lies within the container. `what` names it. */
bool container_holds(struct container *container, uint64_t offset, uint64_t size, const char *what);

bool bytes_at(struct container *container, uint64_t offset, void *bytes, size_t size);
uint64_t number_at(struct container *container, uint64_t offset, size_t size);

/* A name of at most NAME_LIMIT bytes, with '?' for any NUL. Valid until the next call. */
char *text_at(struct container *container, uint64_t offset, uint64_t size);

/* Records "is damaged KIND: ..." unless something failed before. */
void container_damage(struct container *container, const char *format, ...) PRINTF_LIKE(2);
#define damaged(container, ...) (container_damage(container, __VA_ARGS__), false)

/* Fails if a count is over its limit. `what` is plural. */
bool container_limit(struct container *container, uint64_t count, uint64_t limit, const char *what);

/* Makes a failure from elsewhere in the library stick. Returns whether all is still well. */
bool container_check(struct container *container, bool good);

#endif
