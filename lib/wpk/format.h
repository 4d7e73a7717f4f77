/* The header of a .wpk file, and the commands of its segments. bytecost-formats(5) specifies them.
 */
#ifndef WPK_FORMAT_H
#define WPK_FORMAT_H

#include "io/chunks.h"
#include "wpk/codings/codings.h"

#define WPK_MAGIC "\x89WPK"

enum { WPK_HEADER_SIZE = 42, WPK_DIGEST_SIZE = 8 };

/* What a decoder must be ready for. Only a segment that is one copy may be longer. */
enum {
    SEGMENT_LIMIT = 4 << 20,
    COMMAND_LIMIT = 4096,
    KEPT_RANGE_LIMIT = 1 << 18,
    PART_NAME_LIMIT = 255,
    PLAIN_WINDOW_BITS = 23
};

struct wpk_header {
    bool plain, has_base; /* a plain payload is one zstd frame */
    uint64_t size, kept;  /* of the original, and of what its copies need again */
    uint32_t longest_segment;
    uint64_t base_size, base_digest;
};

extern const struct framing wpk_framing;

void wpk_write_header(const struct wpk_header *header, uint8_t bytes[WPK_HEADER_SIZE]);

/* Reads the header, and leaves the payload to chunks_next. */
bool wpk_open(struct chunks *chunks, struct reader *reader, struct wpk_header *header);

enum command_kind {
    LITERAL,
    COPY,
    BASE_COPY,
    FLOATS,
    PALETTE,
    FIELDS,
    STEPS,
    DELTA,
    MASKS,
    PAIRS,
    COMMAND_KINDS
};

extern const struct command_facts {
    const char *name;
    const struct coding *coding;
} command_facts[COMMAND_KINDS];

struct command {
    uint8_t kind, type;
    uint64_t size;
    uint64_t source;  /* of a copy; in the base for BASE_COPY and DELTA */
    size_t coded;     /* the size of its numbers' coding */
    const char *name; /* of its part, or NULL */
    size_t row;       /* for encoding */
};

/* A command is written against those before it. Starts zeroed. */
struct command_history {
    uint64_t source_ends[2]; /* in the original, and in the base */
    char name[PART_NAME_LIMIT + 1];
};

bool command_write(struct command_history *history, const struct command *command,
                   struct buffer *out);

/* The payload, as a stream. */
struct payload {
    struct chunks chunks;
    struct span ahead;
    uint64_t offset;
};

bool payload_read(struct payload *payload, void *bytes, size_t size);
bool payload_number(struct payload *payload, uint64_t *number);

/* Its name is valid until the next. */
bool command_read(struct command_history *history, struct payload *payload,
                  struct command *command);

#define DAMAGED(what) fail("is damaged: " what)

#endif
