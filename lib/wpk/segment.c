#include "wpk/segment.h"

#include <inttypes.h>

#include "base/byteorder.h"
#include "base/varint.h"

enum { KIND_MASK = 15, IN_BASE = 16, CONVERTED = 32, TRANSPOSED = 64, WIDEST_VALUE = 8 };

const struct command_facts command_facts[] = {
    [LITERAL] = {.name = "zstd"},
    [COPY] = {.name = "copy", .refers = true},
    [ZEROS] = {.name = "zeros"},
    [FLOATS] = {.name = "floats", .has_type = true, .has_body = true, .coding = &coding_floats},
    [PALETTE] = {.name = "palette", .has_type = true, .has_body = true, .coding = &coding_palette},
    [FIELDS] = {.name = "fields", .has_type = true, .has_body = true, .coding = &coding_fields},
    [STEPS] = {.name = "steps", .has_type = true, .has_body = true, .coding = &coding_steps},
    [DELTA] = {.name = "delta",
               .has_type = true,
               .has_body = true,
               .coding = &coding_delta,
               .refers = true},
    [MASKS] = {.name = "masks", .has_type = true, .has_body = true, .coding = &coding_masks},
    [PAIRS] = {.name = "pairs", .has_type = true, .has_body = true, .coding = &coding_pairs},
    [CHANGES] = {.name = "changes",
                 .has_type = true,
                 .has_body = true,
                 .coding = &coding_changes,
                 .refers = true},
    [CAST] = {.name = "cast", .has_type = true, .refers = true},
    [PATCH] = {.name = "patch", .has_body = true, .refers = true},
};

/* A source is written as its distance from the end of the one before. `ends` has that end for the
 * original and for the base. */
static bool append_reference(struct buffer *out, const struct command *command, uint64_t ends[2])
{
    const struct reference *from = &command->from;
    uint64_t jump = from->source - ends[from->in_base];

    ends[from->in_base] = command_source_end(command);
    return varint_append(out, jump << 1 ^ -(jump >> 63)) &&
           (from->type == command->type || buffer_append(out, &from->type, 1)) &&
           (!from->rows || (varint_append(out, from->rows) && varint_append(out, from->columns) &&
                            varint_append(out, from->first)));
}

static bool append_command(struct buffer *out, const struct command *command, uint64_t ends[2])
{
    const struct command_facts *facts = &command_facts[command->kind];
    const struct reference *from = &command->from;
    int flags = (from->in_base ? IN_BASE : 0) | (from->type != command->type ? CONVERTED : 0) |
                (from->rows ? TRANSPOSED : 0);
    uint8_t tag = (uint8_t)(command->kind | (facts->refers ? flags : 0));

    return buffer_append(out, &tag, 1) && varint_append(out, command->size) &&
           (!facts->has_type || buffer_append(out, &command->type, 1)) &&
           (!facts->has_body || varint_append(out, command->coded)) &&
           (command->kind != PATCH || varint_append(out, command->prefix)) &&
           (!facts->refers || append_reference(out, command, ends));
}

bool segment_append(struct buffer *out, const struct segment *segment)
{
    uint64_t ends[2] = {segment->offset, segment->offset};
    uint8_t checksum[CHECKSUM_SIZE];
    bool has_body = false;
    bool good = varint_append(out, segment->offset) &&
                varint_append(out, segment->last_use - segment->offset) &&
                varint_append(out, segment->dictionary) &&
                varint_append(out, segment_count(segment));

    for (size_t i = 0; good && i < segment_count(segment); i++) {
        good = append_command(out, segment_command(segment, i), ends);
        has_body |= segment_command(segment, i)->coded > 0;
    }
    store_le32(checksum, segment->body_checksum);
    return good && (!has_body || buffer_append(out, checksum, sizeof checksum)) &&
           buffer_append(out, segment->frame.bytes, segment->frame.size);
}

/* A number from 0 to `most`. */
static bool take_size(struct span *bytes, uint64_t most, size_t *size)
{
    uint64_t number;

    if (!varint_take(bytes, &number) || number > most)
        return false;
    *size = (size_t)number;
    return true;
}

static bool take_byte(struct span *bytes, uint8_t *byte)
{
    if (!bytes->size)
        return false;
    *byte = *bytes->bytes;
    span_skip(bytes, 1);
    return true;
}

static bool take_type(struct span *bytes, uint8_t *type)
{
    return take_byte(bytes, type) && *type < TYPE_COUNT;
}

static bool take_matrix(struct span *bytes, struct reference *from, uint64_t count)
{
    return varint_take(bytes, &from->rows) && varint_take(bytes, &from->columns) &&
           varint_take(bytes, &from->first) && from->rows &&
           from->columns <= INT64_MAX / WIDEST_VALUE / from->rows &&
           from->first <= from->rows * from->columns &&
           count <= from->rows * from->columns - from->first;
}

static bool take_reference(struct span *bytes, uint8_t tag, struct command *command,
                           uint64_t ends[2], uint64_t base_size)
{
    struct reference *from = &command->from;
    uint64_t jump;

    *from = (struct reference){.in_base = tag & IN_BASE, .type = command->type};
    if (!varint_take(bytes, &jump) || number_types[command->type].size > WIDEST_VALUE ||
        (!command_facts[command->kind].has_type && tag & (CONVERTED | TRANSPOSED)) ||
        (tag & CONVERTED &&
         !(take_type(bytes, &from->type) && is_float_type(&number_types[from->type]) &&
           is_float_type(&number_types[command->type]))) ||
        (tag & TRANSPOSED && !take_matrix(bytes, from, command_count(command))))
        return false;
    uint64_t bound = from->in_base ? base_size : command->offset;
    from->source = ends[from->in_base] + (jump >> 1 ^ -(jump & 1));
    ends[from->in_base] = command_source_end(command);
    return from->source <= bound && ends[from->in_base] <= bound;
}

/* The command's offset is set. */
static bool take_command(struct span *bytes, struct command *command, uint64_t ends[2],
                         uint64_t base_size)
{
    uint8_t tag;

    if (!take_byte(bytes, &tag) || tag >= 2 * TRANSPOSED || (tag & KIND_MASK) >= COMMAND_KINDS)
        return false;
    command->kind = tag & KIND_MASK;
    const struct command_facts *facts = &command_facts[command->kind];
    return take_size(bytes, SEGMENT_LIMIT, &command->size) && command->size &&
           (!facts->has_type || take_type(bytes, &command->type)) &&
           command->size % number_types[command->type].size == 0 &&
           (!facts->coding || facts->coding->suits(&number_types[command->type])) &&
           (!facts->has_body || take_size(bytes, command->size, &command->coded)) &&
           (command->kind != PATCH ||
            (tag & IN_BASE && take_size(bytes, PREFIX_LIMIT, &command->prefix))) &&
           (facts->refers ? take_reference(bytes, tag, command, ends, base_size)
                          : tag == command->kind);
}

static bool take_commands(struct segment *segment, struct span *bytes, size_t count,
                          const struct wpk_header *header)
{
    uint64_t ends[2] = {segment->offset, segment->offset};
    uint64_t most = MIN(SEGMENT_LIMIT, header->size - segment->offset);

    for (size_t i = 0; i < count; i++) {
        struct command *command = segment_command(segment, i);
        size_t before = bytes->size;

        *command = (struct command){.offset = segment->offset + segment->size};
        if (!take_command(bytes, command, ends, header->base_size) ||
            (segment->size += command->size) > most)
            return false;
        command->length = before - bytes->size;
        command->start = command->kind == LITERAL ? segment->literals : segment->body_size;
        segment->literals += command->kind == LITERAL ? command->size : 0;
        segment->body_size += command->coded;
    }
    return true;
}

bool segment_parse(struct segment *segment, struct span payload, const struct wpk_header *header)
{
    uint64_t wait;
    size_t count;

    *segment = (struct segment){.commands = segment->commands};
    if (!varint_take(&payload, &segment->offset) || segment->offset >= header->size ||
        !varint_take(&payload, &wait) || wait >= header->size - segment->offset ||
        !take_size(&payload, MIN(SEGMENT_LIMIT, segment->offset), &segment->dictionary) ||
        !take_size(&payload, COMMAND_LIMIT, &count) || !count)
        return fail_damaged("a segment is invalid");
    if (!buffer_reserve(&segment->commands, count * sizeof(struct command)))
        return false;
    segment->commands.size = count * sizeof(struct command);
    segment->last_use = segment->offset + wait;
    if (!take_commands(segment, &payload, count, header) ||
        (segment->body_size && payload.size < CHECKSUM_SIZE))
        return fail_damaged("a command at byte %" PRIu64 " of the original is invalid",
                            segment->offset);
    if (segment->body_size) {
        segment->body_checksum = load_le32(payload.bytes);
        span_skip(&payload, CHECKSUM_SIZE);
    }
    segment->frame = payload;
    return !payload.size == !segment->literals ||
           fail_damaged("a segment's frame does not match its literals");
}

bool segment_read_body(const struct segment *segment, struct source *packed, uint64_t position,
                       uint8_t *body)
{
    return !segment->body_size ||
           (wpk_read(packed, position, body, segment->body_size) &&
            (wpk_checksum((struct span){body, segment->body_size}) == segment->body_checksum ||
             fail_damaged("the %zu bytes at byte %" PRIu64 " have a wrong checksum",
                          segment->body_size, position)));
}
