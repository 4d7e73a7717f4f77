#include "io/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "io/progress.h"

bool reader_allocate(struct reader *reader, size_t capacity)
{
    reader->capacity = (size_t)MIN(capacity, reader->end - reader->offset);
    reader->block = allocate_aligned(reader->capacity);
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

/* Returns how many bytes it read. */
static size_t read_on(struct reader *reader, void *bytes, size_t most)
{
    size_t size = (size_t)MIN(most, reader->end - reader->offset), got;

    if (!size || reader->failed)
        return 0;
    if (!source_read(reader->source, reader->offset, bytes, size, &got) ||
        (got < size && reader->exact && !reader_past_end(reader->source, reader->end))) {
        reader->failed = true;
        return 0;
    }
    reader->offset += got;
    if (got < size)
        reader->end = reader->offset;
    if (!reader->quiet)
        progress_add(got);
    return got;
}

bool reader_fill(struct reader *reader)
{
    if (!reader->ahead.size)
        reader->ahead =
            (struct span){reader->block, read_on(reader, reader->block, reader->capacity)};
    return reader->ahead.size;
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

static bool cut_short(const struct reader *reader, const char *what)
{
    return !reader->failed && fail_as(ERROR_DAMAGE, "%s is truncated", what);
}

bool reader_need(struct reader *reader, void *bytes, size_t size, const char *what)
{
    return reader_copy(reader, bytes, size) == size || cut_short(reader, what);
}

bool reader_need_unbuffered(struct reader *reader, void *bytes, size_t size, const char *what)
{
    size_t done = reader_copy(reader, bytes, MIN(size, reader->ahead.size));

    return done + read_on(reader, (uint8_t *)bytes + done, size - done) == size ||
           cut_short(reader, what);
}

bool reader_starts_with(struct reader *reader, const void *bytes, size_t size)
{
    return reader_fill(reader) && span_starts_with(reader->ahead, bytes, size);
}

uint64_t reader_left(const struct reader *reader)
{
    return reader->end == UNBOUNDED ? UNBOUNDED : reader->end - reader->offset + reader->ahead.size;
}
