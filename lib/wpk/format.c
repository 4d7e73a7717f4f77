#include "wpk/format.h"

#include "base/byteorder.h"
#include "base/error.h"
#include "base/varint.h"
#include "stats/digest.h"

enum { MAGIC_SIZE = sizeof WPK_MAGIC - 1, FORMAT_VERSION = 1 };
enum {
    AT_VERSION = MAGIC_SIZE,
    AT_FLAGS,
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

const struct framing wpk_framing = {"the .wpk file", add_checksum};

const struct command_facts command_facts[] = {
    [LITERAL] = {.name = "zstd"},
    [COPY] = {.name = "copy"},
    [BASE_COPY] = {.name = "base"},
    [FLOATS] = {"floats", &coding_floats},
    [PALETTE] = {"palette", &coding_palette},
    [FIELDS] = {"fields", &coding_fields},
    [STEPS] = {"steps", &coding_steps},
    [DELTA] = {"delta", &coding_delta},
    [MASKS] = {"masks", &coding_masks},
    [PAIRS] = {"pairs", &coding_pairs},
};

void wpk_write_header(const struct wpk_header *header, uint8_t bytes[WPK_HEADER_SIZE])
{
    memcpy(bytes, WPK_MAGIC, MAGIC_SIZE);
    bytes[AT_VERSION] = FORMAT_VERSION;
    bytes[AT_FLAGS] = (uint8_t)(header->plain * IS_PLAIN | header->has_base * HAS_BASE);
    store_le(bytes + AT_SIZE, 8, header->size);
    store_le(bytes + AT_KEPT, 8, header->kept);
    store_le(bytes + AT_SEGMENT, 4, header->longest_segment);
    store_le(bytes + AT_BASE_SIZE, 8, header->base_size);
    store_le(bytes + AT_BASE_DIGEST, 8, header->base_digest);
}

bool wpk_open(struct chunks *chunks, struct reader *reader, struct wpk_header *header)
{
    uint8_t bytes[WPK_HEADER_SIZE] = {0};
    struct span start = {bytes, reader_copy(reader, bytes, sizeof bytes)};

    if (reader->failed || !start.size)
        return !reader->failed && fail("is empty");
    if (memcmp(bytes, WPK_MAGIC, MIN(start.size, MAGIC_SIZE)) != 0)
        return fail("is not a .wpk file; -d and -s read what weightpack has packed");
    if (start.size > AT_VERSION && bytes[AT_VERSION] != FORMAT_VERSION)
        return fail("is a .wpk file of version %d, and this release reads version %d",
                    bytes[AT_VERSION], FORMAT_VERSION);
    *header = (struct wpk_header){
        .plain = bytes[AT_FLAGS] & IS_PLAIN,
        .has_base = bytes[AT_FLAGS] & HAS_BASE,
        .size = load_le(bytes + AT_SIZE, 8),
        .kept = load_le(bytes + AT_KEPT, 8),
        .longest_segment = load_le32(bytes + AT_SEGMENT),
        .base_size = load_le(bytes + AT_BASE_SIZE, 8),
        .base_digest = load_le(bytes + AT_BASE_DIGEST, 8),
    };
    return chunks_open(chunks, &wpk_framing, start, reader) &&
           ((bytes[AT_FLAGS] <= (IS_PLAIN | HAS_BASE) && header->size <= INT64_MAX &&
             header->kept <= header->size && header->longest_segment <= SEGMENT_LIMIT) ||
            DAMAGED("its header is impossible"));
}

static bool has_source(const struct command *command)
{
    return command->kind == COPY || command->kind == BASE_COPY || command->kind == DELTA;
}

/* What the name shares with the last at its start and at its end, and the bytes between. */
static bool write_name(char *last, const char *name, struct buffer *out)
{
    size_t old = strlen(last), new = strlen(name), start = 0, end = 0;

    while (start < MIN(old, new) && last[start] == name[start])
        start++;
    while (start + end < MIN(old, new) && last[old - 1 - end] == name[new - 1 - end])
        end++;
    memcpy(last, name, new + 1);
    return buffer_append(
               out, (uint8_t[]){(uint8_t)start, (uint8_t)end, (uint8_t)(new - start - end)}, 3) &&
           buffer_append(out, name + start, new - start - end);
}

bool command_write(struct command_history *history, const struct command *command,
                   struct buffer *out)
{
    bool renamed = command->name && strcmp(command->name, history->name) != 0;
    uint8_t tag = (uint8_t)(command->kind | (renamed ? NEW_NAME : command->name ? SAME_NAME : 0));
    uint64_t *end = &history->source_ends[command->kind != COPY], jump = command->source - *end;

    *end = has_source(command) ? command->source + command->size : *end;
    return buffer_append(out, &tag, 1) && varint_append(out, command->size) &&
           (!has_source(command) || varint_append(out, jump << 1 ^ -(jump >> 63))) &&
           (command->kind < FLOATS ||
            (buffer_append(out, &command->type, 1) && varint_append(out, command->coded))) &&
           (!renamed || write_name(history->name, command->name, out));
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
            return DAMAGED("it ends before its last byte");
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
    return DAMAGED("a number is too long");
}

static bool read_name(char *name, struct payload *payload)
{
    size_t old = strlen(name);
    uint8_t sizes[3];

    if (!payload_read(payload, sizes, sizeof sizes))
        return false;
    size_t start = sizes[0], end = sizes[1], middle = sizes[2];
    if (start + end > old || start + middle + end > PART_NAME_LIMIT)
        return DAMAGED("a part's name is impossible");
    memmove(name + start + middle, name + old - end, end + 1);
    return payload_read(payload, name + start, middle);
}

bool command_read(struct command_history *history, struct payload *payload, struct command *command)
{
    uint64_t jump = 0, coded = 0;
    uint8_t tag;

    if (!payload_read(payload, &tag, 1))
        return false;
    *command = (struct command){.kind = tag & KIND_MASK,
                                .name = tag & (SAME_NAME | NEW_NAME) ? history->name : NULL};
    if (!payload_number(payload, &command->size) ||
        (has_source(command) && !payload_number(payload, &jump)) ||
        (command->kind >= FLOATS &&
         (!payload_read(payload, &command->type, 1) || !payload_number(payload, &coded))) ||
        (tag & NEW_NAME && !read_name(history->name, payload)))
        return false;
    if (has_source(command)) {
        uint64_t *end = &history->source_ends[command->kind != COPY];

        command->source = *end + (jump >> 1 ^ -(jump & 1));
        *end = command->source + command->size;
    }
    command->coded = (size_t)coded;
    return (command->kind < COMMAND_KINDS && command->size && command->type < TYPE_COUNT &&
            coded <= command->size &&
            (command->kind < FLOATS ||
             (command_facts[command->kind].coding->suits(&number_types[command->type]) &&
              command->size % number_types[command->type].size == 0))) ||
           DAMAGED("a command is impossible");
}
