#include "wpk/v1/commands.h"

#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "stats/digest.h"

enum {
    AT_FLAGS = MAGIC_SIZE + 1,
    AT_SIZE,
    AT_KEPT = 14,
    AT_SEGMENT = 22,
    AT_BASE_SIZE = 26,
    AT_BASE_DIGEST = 34
};
enum { IS_PLAIN = 1, HAS_BASE = 2 };
enum { KIND_MASK = 15, SAME_NAME = 0x40, NEW_NAME = 0x80 };

/* A CRC would take as long as decoding does. */
static uint32_t add_checksum(uint32_t before, const uint8_t *bytes, size_t size)
{
    return (uint32_t)XXH3_64bits_withSeed(bytes, size, before);
}

const struct framing v1_framing = {"the .wpk file", add_checksum};

static struct v1_header header_of(const uint8_t bytes[V1_HEADER_SIZE])
{
    return (struct v1_header){
        .plain = bytes[AT_FLAGS] & IS_PLAIN,
        .has_base = bytes[AT_FLAGS] & HAS_BASE,
        .size = load_le(bytes + AT_SIZE, 8),
        .kept = load_le(bytes + AT_KEPT, 8),
        .longest_segment = load_le32(bytes + AT_SEGMENT),
        .base_size = load_le(bytes + AT_BASE_SIZE, 8),
        .base_digest = load_le(bytes + AT_BASE_DIGEST, 8),
    };
}

bool v1_peek_header(struct source *packed, struct wpk_header *header)
{
    uint8_t bytes[V1_HEADER_SIZE];

    if (!wpk_read(packed, 0, bytes, sizeof bytes))
        return false;
    struct v1_header own = header_of(bytes);
    *header = (struct wpk_header){.size = own.size,
                                  .has_base = own.has_base,
                                  .base_size = own.base_size,
                                  .base_digest = own.base_digest};
    return true;
}

bool v1_open(struct chunks *chunks, struct reader *reader, struct v1_header *header)
{
    uint8_t bytes[V1_HEADER_SIZE];

    if (!reader_need(reader, bytes, sizeof bytes, v1_framing.what))
        return false;
    *header = header_of(bytes);
    return chunks_open(chunks, &v1_framing, (struct span){bytes, sizeof bytes}, reader) &&
           ((bytes[AT_FLAGS] <= (IS_PLAIN | HAS_BASE) && header->size <= INT64_MAX &&
             header->kept <= header->size && header->longest_segment <= SEGMENT_LIMIT) ||
            fail_damaged("its header is invalid"));
}

static bool has_source(const struct v1_command *command)
{
    return command->kind == COPY || command->kind == BASE_COPY || command->kind == DELTA;
}

bool payload_read(struct payload *payload, void *bytes, size_t size)
{
    payload->offset += size;
    for (size_t done = 0, piece; done < size; done += piece, span_skip(&payload->ahead, piece)) {
        uint8_t *place = (uint8_t *)bytes + done;
        uint8_t *room = size - done >= CHUNK_ROOM ? place : payload->chunks.bytes;

        if (!payload->ahead.size && !chunks_next_into(&payload->chunks, room, &payload->ahead))
            return false;
        if (!payload->ahead.size)
            return fail_damaged("it ends before its last byte");
        piece = MIN(size - done, payload->ahead.size);
        if (payload->ahead.bytes != place)
            memcpy(place, payload->ahead.bytes, piece);
    }
    return true;
}

bool payload_number(struct payload *payload, uint64_t *number)
{
    struct varint varint = {0};

    for (uint8_t byte; varint.length < LONGEST_VARINT;) {
        if (!payload_read(payload, &byte, 1))
            return false;
        if (varint_add_byte(&varint, byte)) {
            *number = varint.value;
            return true;
        }
    }
    return fail_damaged("a number is too long");
}

static bool read_name(char *name, struct payload *payload)
{
    size_t old = strlen(name);
    uint8_t sizes[3];

    if (!payload_read(payload, sizes, sizeof sizes))
        return false;
    size_t start = sizes[0], end = sizes[1], middle = sizes[2];
    if (start + end > old || start + middle + end > PART_NAME_LIMIT)
        return fail_damaged("a part's name is invalid");
    memmove(name + start + middle, name + old - end, end + 1);
    return payload_read(payload, name + start, middle);
}

bool v1_command_read(struct v1_history *history, struct payload *payload,
                     struct v1_command *command)
{
    uint64_t jump = 0, coded = 0;
    uint8_t tag;

    if (!payload_read(payload, &tag, 1))
        return false;
    *command = (struct v1_command){.kind = tag & KIND_MASK,
                                   .name = tag & (SAME_NAME | NEW_NAME) ? history->name : NULL};
    if (!payload_number(payload, &command->size) ||
        (has_source(command) && !payload_number(payload, &jump)) ||
        (v1_is_coded(command) &&
         (!payload_read(payload, &command->type, 1) || !payload_number(payload, &coded))) ||
        (tag & NEW_NAME && !read_name(history->name, payload)))
        return false;
    if (has_source(command)) {
        uint64_t *end = &history->source_ends[command->kind != COPY];

        command->source = *end + (jump >> 1 ^ -(jump & 1));
        *end = command->source + command->size;
    }
    command->coded = (size_t)coded;
    return (command->kind <= PAIRS && command->size && command->type < TYPE_COUNT &&
            coded <= command->size &&
            (!v1_is_coded(command) ||
             (command_facts[command->kind].coding->suits(&number_types[command->type]) &&
              command->size % number_types[command->type].size == 0))) ||
           fail_damaged("a command is invalid");
}
