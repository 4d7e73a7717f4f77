/* A stretch of another source. */
#include "base/error.h"
#include "io/source.h"

struct slice {
    struct source source;
    struct source *whole;
    uint64_t offset;
};

static bool read_slice(struct source *source, uint64_t offset, void *bytes, size_t size)
{
    struct slice *slice = (struct slice *)source;

    return slice->whole->ops->read(slice->whole, slice->offset + offset, bytes, size);
}

static bool stream_slice(struct source *source, uint64_t offset, uint64_t size, struct sink sink)
{
    struct slice *slice = (struct slice *)source;

    return slice->whole->ops->stream(slice->whole, slice->offset + offset, size, sink);
}

static void close_slice(struct source *source)
{
    source_close(((struct slice *)source)->whole);
}

static int slice_descriptor(struct source *source, uint64_t *base)
{
    struct slice *slice = (struct slice *)source;
    int fd = slice->whole->ops->descriptor ? slice->whole->ops->descriptor(slice->whole, base) : -1;

    *base += slice->offset;
    return fd;
}

static struct source_block slice_block(struct source *source, uint64_t offset)
{
    const struct slice *slice = (struct slice *)source;
    struct source_block block = source_block_at(slice->whole, slice->offset + offset);

    block.offset -= MIN(block.offset, slice->offset);
    block.end = MIN(block.end - slice->offset, source->size);
    return block;
}

struct source *source_slice(struct source *whole, uint64_t offset, uint64_t size, const char *path)
{
    static const struct source_ops read = {.read = read_slice,
                                           .close = close_slice,
                                           .descriptor = slice_descriptor,
                                           .block = slice_block};
    static const struct source_ops streamed = {.read = read_slice,
                                               .stream = stream_slice,
                                               .close = close_slice,
                                               .descriptor = slice_descriptor};
    struct slice *slice =
        source_create(whole->ops->stream ? &streamed : &read, sizeof *slice, path);

    if (!slice)
        return NULL;
    slice->source.size = size;
    slice->source.seekable = true;
    slice->source.remote = whole->remote;
    slice->source.in_blocks = whole->in_blocks;
    slice->whole = source_share(whole);
    slice->offset = offset;
    return &slice->source;
}
