#include "io/sink.h"

static bool append(void *buffer, struct span bytes)
{
    return buffer_append(buffer, bytes.bytes, bytes.size);
}

struct sink buffer_sink(struct buffer *buffer)
{
    return (struct sink){append, buffer};
}

static bool count(void *total, struct span bytes)
{
    *(uint64_t *)total += bytes.size;
    return true;
}

struct sink counting_sink(uint64_t *total)
{
    return (struct sink){count, total};
}
