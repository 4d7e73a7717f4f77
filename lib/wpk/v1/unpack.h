/* Reading and decoding a .wpk file of version 1. */
#ifndef WPK_V1_UNPACK_H
#define WPK_V1_UNPACK_H

#include "wpk/v1/commands.h"

/* A .wpk file that is being read. Starts zeroed. */
struct v1_reader {
    struct v1_header header;
    struct payload payload;
    struct v1_history history;
    struct buffer kept; /* of struct kept_place */
    uint64_t offset;    /* in the original, of the next segment */
};

struct kept_place {
    uint64_t offset, end;
    uint64_t place; /* among the bytes that are kept */
};

struct v1_segment {
    struct buffer commands;
    size_t count;
    uint64_t offset, size;
    size_t literals, frame, coded;
};

/* reader.c. Reads the header, and the list of what is to be kept. */
bool v1_reader_open(struct v1_reader *wpk, struct reader *reader);

/* Gets each command as it is read, with the bytes that it took. It may be NULL. */
typedef bool command_use(void *context, const struct v1_command *command, size_t size);

/* Reads up to the segment's frame. */
bool v1_read_head(struct v1_reader *wpk, struct v1_segment *head, command_use *use, void *context);

/* Reads the digest, which must be the last. */
bool v1_reader_finish(struct v1_reader *wpk, uint64_t *digest);

/* unpack.c. `base` is the right one, if the file has one. Sets `header_held` once the checksum that
 * covers the header has held. */
bool v1_unpack(struct source *packed, struct source *base, int threads, struct sink sink,
               bool *header_held);

#endif
