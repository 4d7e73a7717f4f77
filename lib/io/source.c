#include "io/source.h"

#include <stdlib.h>
#include <strings.h>

#include "base/error.h"

void *source_create(const struct source_ops *ops, size_t size, const char *path)
{
    struct source *source = allocate(1, size);

    if (!source)
        return NULL;
    *source = (struct source){.ops = ops, .path = duplicate(path), .users = 1};
    if (source->path)
        return source;
    free(source);
    return NULL;
}

static size_t available(const struct source *source, uint64_t offset, size_t size)
{
    return offset < source->size ? (size_t)MIN(size, source->size - offset) : 0;
}

bool source_rename(struct source *source, const char *path)
{
    char *copy = duplicate(path);

    if (!copy)
        return false;
    free(source->path);
    source->path = copy;
    return true;
}

bool source_read(struct source *source, uint64_t offset, void *bytes, size_t size, size_t *got)
{
    size = available(source, offset, size);
    if (size && !source->ops->read(source, offset, bytes, size))
        return false;
    *got = available(source, offset, size);
    return true;
}

bool source_read_all(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    size_t got;

    return source_read(source, offset, bytes, size, &got) && (got == size || fail("ends too soon"));
}

struct source_block source_block_at(struct source *source, uint64_t offset)
{
    return source->in_blocks ? source->ops->block(source, offset)
                             : (struct source_block){.end = source->size};
}

size_t source_within_block(struct source *source, uint64_t offset, size_t size)
{
    return offset < source->size ? (size_t)MIN(size, source_block_at(source, offset).end - offset)
                                 : 0;
}

struct source *source_share(struct source *source)
{
    source->users++;
    return source;
}

void source_close(struct source *source)
{
    if (!source || --source->users > 0)
        return;
    source->ops->close(source);
    free(source->path);
    free(source);
}

bool is_url(const char *path)
{
    return strncasecmp(path, "http://", 7) == 0 || strncasecmp(path, "https://", 8) == 0;
}
