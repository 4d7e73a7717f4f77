/* A stretch of another source. */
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

struct source *source_slice(struct source *whole, uint64_t offset, uint64_t size, const char *path)
{
    static const struct source_ops read = {read_slice, NULL, close_slice, slice_descriptor};
    static const struct source_ops streamed = {read_slice, stream_slice, close_slice,
                                               slice_descriptor};
    struct slice *slice =
        source_create(whole->ops->stream ? &streamed : &read, sizeof *slice, path);

    if (!slice)
        return NULL;
    slice->source.size = size;
    slice->source.seekable = true;
    slice->source.remote = whole->remote;
    slice->whole = source_share(whole);
    slice->offset = offset;
    return &slice->source;
}
