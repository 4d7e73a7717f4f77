/* The framing of .tpk and .wpk files: a header, and then chunks, each with a checksum of all the
 * file before it. A decoder is given no byte that has not been checked. */
#ifndef CODEC_CHUNKS_H
#define CODEC_CHUNKS_H

#include "io/reader.h"

struct framing {
    const char *what; /* for messages: "the .tpk file" */
    uint32_t (*checksum)(uint32_t before, const uint8_t *bytes, size_t size);
};

enum { CHUNK_ROOM = UINT16_MAX + 6 }; /* for the longest chunk, its checksum and the next length */

struct chunks {
    const struct framing *framing;
    struct reader *reader;
    struct sink sink;
    uint64_t offset; /* from the start of the header */
    uint32_t checksum;
    bool ended, waiting;
    size_t size;
    uint8_t next_length[2];
    uint8_t bytes[CHUNK_ROOM];
};

/* To write a file: begin, give the payload to the sink, and end. */
bool chunks_begin(struct chunks *chunks, const struct framing *framing, struct span header,
                  struct sink sink);
struct sink chunks_sink(struct chunks *chunks);
bool chunks_end(struct chunks *chunks);

/* Reads the first chunk, whose checksum covers the header that has been read. */
bool chunks_open(struct chunks *chunks, const struct framing *framing, struct span header,
                 struct reader *reader);

/* Gives the next chunk's bytes, and none after the last. They last until the next call. */
bool chunks_next(struct chunks *chunks, struct span *bytes);

/* The same, with the bytes in the caller's room. */
bool chunks_next_into(struct chunks *chunks, uint8_t room[CHUNK_ROOM], struct span *bytes);

#endif
