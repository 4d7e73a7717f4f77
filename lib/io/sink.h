/* Where a stream of bytes goes. */
#ifndef IO_SINK_H
#define IO_SINK_H

#include "base/buffer.h"

struct sink {
    bool (*write)(void *context, struct span bytes);
    void *context;
};

static inline bool sink_write(struct sink sink, const void *bytes, size_t size)
{
    return sink.write(sink.context, (struct span){bytes, size});
}

/* Appends to the buffer. */
struct sink buffer_sink(struct buffer *buffer);

/* Adds the sizes to `total`, and drops the bytes. */
struct sink counting_sink(uint64_t *total);

#endif
