/* The header of a .wpk file of version 1, and the commands of its segments. It is no longer
 * written. */
#ifndef WPK_V1_COMMANDS_H
#define WPK_V1_COMMANDS_H

#include "codec/chunks.h"
#include "wpk/segment.h"

enum { V1_HEADER_SIZE = 42, V1_DIGEST_SIZE = 8 };

/* What a decoder must be ready for. A segment that is one copy may be longer than SEGMENT_LIMIT. */
enum { KEPT_RANGE_LIMIT = 1 << 18, PART_NAME_LIMIT = 255, PLAIN_WINDOW_BITS = 23 };

struct v1_header {
    bool plain, has_base; /* a plain payload is one zstd frame */
    uint64_t size, kept;  /* of the original, and of what its copies need again */
    uint32_t longest_segment;
    uint64_t base_size, base_digest;
};

extern const struct framing v1_framing;

/* Gives the sizes and the base's digest, which only v1_open checks. */
bool v1_peek_header(struct source *packed, struct wpk_header *header);

/* Reads the header, and leaves the payload to chunks_next. */
bool v1_open(struct chunks *chunks, struct reader *reader, struct v1_header *header);

/* The kinds are those of version 2 up to PAIRS, but for this one. */
enum { BASE_COPY = ZEROS };

struct v1_command {
    uint8_t kind, type;
    uint64_t size;
    uint64_t source;  /* of a copy; in the base for BASE_COPY and DELTA */
    size_t coded;     /* the size of its numbers' coding */
    const char *name; /* of its part, or NULL */
};

static inline bool v1_is_coded(const struct v1_command *command)
{
    return command->kind <= PAIRS && command_facts[command->kind].coding;
}

/* A command is coded against those before it. Starts zeroed. */
struct v1_history {
    uint64_t source_ends[2]; /* in the original, and in the base */
    char name[PART_NAME_LIMIT + 1];
};

/* The payload, as a stream. */
struct payload {
    struct chunks chunks;
    struct span ahead;
    uint64_t offset;
};

bool payload_read(struct payload *payload, void *bytes, size_t size);
bool payload_number(struct payload *payload, uint64_t *number);

/* Its name is valid until the next. */
bool v1_command_read(struct v1_history *history, struct payload *payload,
                     struct v1_command *command);

#endif
