/* Reading the structure of a .wpk file, and holding it to its declared bounds. */
#include "base/byteorder.h"
#include "base/error.h"
#include "wpk/v1/unpack.h"

bool v1_reader_open(struct v1_reader *wpk, struct reader *reader)
{
    struct kept_place range = {0};
    uint64_t count = 0, gap, size;

    if (!v1_open(&wpk->payload.chunks, reader, &wpk->header) ||
        (!wpk->header.plain && !payload_number(&wpk->payload, &count)))
        return false;
    for (bool fits = count <= KEPT_RANGE_LIMIT; count; count--) {
        if (!payload_number(&wpk->payload, &gap) || !payload_number(&wpk->payload, &size))
            return false;
        range.place += range.end - range.offset;
        if (!fits || gap > wpk->header.size - range.end ||
            size > wpk->header.size - range.end - gap || size > wpk->header.kept - range.place)
            return fail_damaged("the retained ranges exceed the declared size");
        range.offset = range.end + gap;
        range.end = range.offset + size;
        if (!buffer_append(&wpk->kept, &range, sizeof range))
            return false;
    }
    return true;
}

static bool check_command(const struct v1_reader *wpk, const struct v1_segment *head,
                          const struct v1_command *command)
{
    const struct v1_header *header = &wpk->header;
    bool copies = command->kind == COPY || command->kind == BASE_COPY,
         in_base = command->kind == BASE_COPY || command->kind == DELTA;
    uint64_t most = in_base ? header->base_size * header->has_base : wpk->offset;

    return (command->size <= header->size - wpk->offset &&
            ((copies && head->count == 1) ||
             head->size + command->size <= header->longest_segment) &&
            ((!copies && !in_base) ||
             (command->source <= most && command->size <= most - command->source))) ||
           fail_damaged("a command goes past the bounds that it declares");
}

bool v1_read_head(struct v1_reader *wpk, struct v1_segment *head, command_use *use, void *context)
{
    uint64_t count, frame = 0;

    if (!payload_number(&wpk->payload, &count))
        return false;
    if (!count || count > COMMAND_LIMIT)
        return fail_damaged("a segment has no commands, or too many");
    *head = (struct v1_segment){{head->commands.data, .capacity = head->commands.capacity},
                                (size_t)count,
                                .offset = wpk->offset};
    while (count--) {
        uint64_t start = wpk->payload.offset;
        struct v1_command command;

        if (!v1_command_read(&wpk->history, &wpk->payload, &command) ||
            !check_command(wpk, head, &command) ||
            (use && !use(context, &command, (size_t)(wpk->payload.offset - start))) ||
            !buffer_append(&head->commands, &command, sizeof command))
            return false;
        wpk->offset += command.size;
        head->size += command.size;
        head->coded += command.coded;
        head->literals += command.kind == LITERAL ? (size_t)command.size : 0;
    }
    if (head->literals && !payload_number(&wpk->payload, &frame))
        return false;
    head->frame = (size_t)frame;
    return frame <= head->literals + head->literals / 128 + 128 ||
           fail_damaged("a frame is longer than its bytes need");
}

bool v1_reader_finish(struct v1_reader *wpk, uint64_t *digest)
{
    struct payload *payload = &wpk->payload;
    uint8_t bytes[V1_DIGEST_SIZE];

    if (!payload_read(payload, bytes, sizeof bytes) ||
        (!payload->ahead.size && !chunks_next(&payload->chunks, &payload->ahead)))
        return false;
    *digest = load_le(bytes, sizeof bytes);
    if (payload->ahead.size)
        return fail_damaged("it goes on after its last byte");
    return reader_peek(payload->chunks.reader) < 0 ? !payload->chunks.reader->failed
                                                   : fail("has more bytes after its last chunk");
}
