/* A .tpk file is its header and then chunks, each with a checksum of all the file before it. A
 * decoder is given no byte that has not been checked. */
#ifndef TILEPACK_CHUNKS_H
#define TILEPACK_CHUNKS_H

#include "header.h"

struct chunks {
    struct reader *reader;
    struct sink sink;
    uint64_t offset; /* from the start of the header */
    uint32_t crc;
    bool ended, waiting;
    size_t size;
    uint8_t bytes[UINT16_MAX];
};

/* Writes a whole file. */
bool chunks_write(const struct tpk_header *header, struct source *payload, struct sink sink);

/* Reads the header, and the first chunk, whose checksum covers it. */
bool chunks_open(struct chunks *chunks, struct reader *reader, struct tpk_header *header);

/* Gives the next chunk's bytes, and none after the last. */
bool chunks_next(struct chunks *chunks, struct span *bytes);

#endif
