#ifndef WPK_UNPACK_H
#define WPK_UNPACK_H

#include "wpk/format.h"

/* A .wpk file that is being read. Starts zeroed. */
struct wpk_reader {
    struct wpk_header header;
    struct payload payload;
    struct command_history history;
    struct buffer kept; /* of struct kept_place */
    uint64_t offset;    /* in the original, of the next segment */
};

struct kept_place {
    uint64_t offset, end;
    uint64_t place; /* among the bytes that are kept */
};

struct segment_head {
    struct buffer commands;
    size_t count;
    uint64_t offset, size;
    size_t literals, frame, coded;
};

/* reader.c. Reads the header, and the list of what is to be kept. */
bool wpk_reader_open(struct wpk_reader *wpk, struct reader *reader);

/* Gets each command as it is read, with the bytes that it took. It may be NULL. */
typedef bool command_use(void *context, const struct command *command, size_t size);

/* Reads up to the segment's frame. */
bool wpk_read_head(struct wpk_reader *wpk, struct segment_head *head, command_use *use,
                   void *context);

/* Reads the digest, which must be the last. */
bool wpk_reader_finish(struct wpk_reader *wpk, uint64_t *digest);

/* unpack.c. `base` is seekable, or NULL. */
bool wpk_unpack(struct reader *reader, struct source *base, int threads, struct sink sink);

#endif
