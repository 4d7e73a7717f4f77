/* A .tpk file is its header and then chunks, each with a checksum of all the file before it. A
 * decoder is given no byte that has not been checked. */
#ifndef TPK_CHUNKS_H
#define TPK_CHUNKS_H

#include "tpk/header.h"

struct chunks {
    struct reader *reader;
    uint64_t offset; /* from the start of the header */
    uint32_t crc;
    bool ended, waiting;
    size_t size;
    uint8_t bytes[UINT16_MAX];
};

/* Writes a whole file to standard output. */
bool chunks_write(const struct tpk_header *header, struct source *payload);

/* Reads the header, and the first chunk, which vouches for it. */
bool chunks_open(struct chunks *chunks, struct reader *reader, struct tpk_header *header);

/* Gives the next chunk's bytes, and none after the last. */
bool chunks_next(struct chunks *chunks, struct span *bytes);

#endif
