#include "io/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "io/progress.h"

bool reader_allocate(struct reader *reader, size_t capacity)
{
    reader->capacity = (size_t)MIN(capacity, reader->end - reader->offset);
    reader->block = allocate(reader->capacity, 1);
    return reader->block;
}

void reader_free(struct reader *reader)
{
    free(reader->block);
    reader->block = NULL;
}

bool reader_past_end(const struct source *source, uint64_t end)
{
    return fail("a range ends at byte %" PRIu64 ", past the end of the input (%" PRIu64 " bytes)",
                end, source->size);
}

bool reader_fill(struct reader *reader)
{
    size_t size = (size_t)MIN(reader->capacity, reader->end - reader->offset), got;

    if (reader->ahead.size)
        return true;
    if (!size || reader->failed)
        return false;
    if (!source_read(reader->source, reader->offset, reader->block, size, &got) ||
        (got < size && reader->exact && !reader_past_end(reader->source, reader->end))) {
        reader->failed = true;
        return false;
    }
    reader->offset += got;
    if (got < size)
        reader->end = reader->offset;
    if (!reader->quiet)
        progress_add(got);
    reader->ahead = (struct span){reader->block, got};
    return got > 0;
}

bool reader_next(struct reader *reader, struct span *span)
{
    if (!reader_fill(reader))
        return false;
    *span = reader->ahead;
    span_skip(&reader->ahead, span->size);
    return true;
}

bool reader_drain(struct reader *reader, struct sink sink)
{
    struct source *source = reader->source;

    if (source->ops->stream)
        return source->ops->stream(source, reader->offset, reader->end - reader->offset, sink);
    bool good = reader_allocate(reader, READER_BLOCK);

    for (struct span block; good && reader_next(reader, &block);)
        good = sink.write(sink.context, block);
    reader_free(reader);
    return good && !reader->failed;
}

size_t reader_copy(struct reader *reader, void *bytes, size_t size)
{
    size_t done = 0;

    while (done < size && reader_fill(reader)) {
        size_t piece = MIN(size - done, reader->ahead.size);

        memcpy((uint8_t *)bytes + done, reader->ahead.bytes, piece);
        span_skip(&reader->ahead, piece);
        done += piece;
    }
    return done;
}

bool reader_need(struct reader *reader, void *bytes, size_t size, const char *what)
{
    if (reader_copy(reader, bytes, size) == size)
        return true;
    return !reader->failed && fail("%s is truncated", what);
}

bool reader_starts_with(struct reader *reader, const void *bytes, size_t size)
{
    return reader_fill(reader) && span_starts_with(reader->ahead, bytes, size);
}

uint64_t reader_left(const struct reader *reader)
{
    return reader->end == UNBOUNDED ? UNBOUNDED : reader->end - reader->offset + reader->ahead.size;
}
