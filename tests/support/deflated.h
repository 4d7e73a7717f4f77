/* zlib itself, as the oracle for the counted deflate sizes. */
#ifndef DEFLATED_H
#define DEFLATED_H

#define ZLIB_CONST
#include <zlib.h>

#include "../unit/unit.h"
#include "base/buffer.h"

/* zlib-ng has other matches and blocks, even where it stands in for zlib. */
static inline bool zlib_is_classic(void)
{
    return !strstr(zlibVersion(), "zlib-ng");
}

/* The raw size of what follows a dictionary of `history` bytes, all given in one call. */
static inline uint64_t zlib_size(int level, struct span bytes, size_t history, bool last)
{
    z_stream stream = {0};
    size_t room = 2 * bytes.size + 64;
    uint8_t *output = malloc(room);

    CHECK(output && deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, 0) == Z_OK);
    CHECK(!history || deflateSetDictionary(&stream, bytes.bytes, (unsigned)history) == Z_OK);
    stream.next_in = bytes.bytes + history;
    stream.avail_in = (unsigned)(bytes.size - history);
    stream.next_out = output;
    stream.avail_out = (unsigned)room;
    CHECK(deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH) == (last ? Z_STREAM_END : Z_OK));
    deflateEnd(&stream);
    free(output);
    return stream.total_out;
}

#endif
