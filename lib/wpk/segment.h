/* A segment is a stretch of the original. In the file it is a record, with its commands and a zstd
 * frame of its literals, and then a body with the codings of its numbers. */
#ifndef WPK_SEGMENT_H
#define WPK_SEGMENT_H

#include "wpk/codings/codings.h"
#include "wpk/format.h"
#include "wpk/reference.h"

/* Their order is part of the format. */
enum command_kind {
    LITERAL,
    COPY,
    ZEROS,
    FLOATS,
    PALETTE,
    FIELDS,
    STEPS,
    DELTA,
    MASKS,
    PAIRS,
    CHANGES,
    CAST,  /* the values referred to, as they are after converting or transposing them */
    PATCH, /* a zstd frame, with bytes of the base as its prefix */
    COMMAND_KINDS
};

extern const struct command_facts {
    const char *name;
    const struct coding *coding; /* of its numbers, or NULL */
    bool has_type, has_body, refers;
} command_facts[COMMAND_KINDS];

struct command {
    uint64_t offset;
    size_t size;
    uint8_t kind, type;    /* a kind that has no type gets type 0, which is bytes */
    struct reference from; /* if its kind refers */
    size_t prefix;         /* of a PATCH: how many bytes it refers to */
    size_t coded;          /* its bytes in the body */

    /* Set by segment_parse. */
    size_t start;  /* of its bytes in the body, or among the literals */
    size_t length; /* of the command itself */
};

static inline size_t command_count(const struct command *command)
{
    return command->size / number_types[command->type].size;
}

/* How many values it refers to. */
static inline size_t command_old_count(const struct command *command)
{
    return command->kind == PATCH ? command->prefix : command_count(command);
}

static inline size_t command_old_size(const struct command *command)
{
    return command_old_count(command) * number_types[command->type].size;
}

/* Where the bytes end that it refers to. */
static inline uint64_t command_source_end(const struct command *command)
{
    return command->from.source + reference_extent(&command->from, command_old_count(command));
}

struct segment {
    uint64_t offset;
    uint64_t last_use; /* the offset of the last segment that refers to it, or else its own */
    size_t dictionary; /* how many bytes before it the frame refers to */
    struct buffer commands;
    uint32_t body_checksum;
    struct span frame;

    size_t size, literals, body_size; /* set by segment_parse */
};

static inline size_t segment_count(const struct segment *segment)
{
    return segment->commands.size / sizeof(struct command);
}

static inline struct command *segment_command(const struct segment *segment, size_t number)
{
    return (struct command *)segment->commands.data + number;
}

/* Appends the payload of its record. */
bool segment_append(struct buffer *out, const struct segment *segment);

/* Holds it to the header's bounds: every reference leads back, or into the base. The frame stays in
 * the payload. The buffer of commands is used again, and the caller frees it. */
bool segment_parse(struct segment *segment, struct span payload, const struct wpk_header *header);

/* Reads and checks its body, which is at that place. */
bool segment_read_body(const struct segment *segment, struct source *packed, uint64_t position,
                       uint8_t *body);

#endif
