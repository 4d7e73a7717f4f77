/* The frame around our own coders, which each pack a block of bytes in memory.
 *
 * A stream is the geometry, if it was given, and then blocks. Each has two varints, twice its plain
 * size plus one if it is the last, and its packed size. These streams are only ever measured, never
 * stored, so their layout may change. */
#ifndef BACKENDS_BLOCKS_H
#define BACKENDS_BLOCKS_H

#include "backends/backends.h"
#include "backends/tile_context.h"

enum { BLOCK_BITS = 22 };

/* What a coder keeps from one block to the next. */
struct carryover {
    struct tile_context position;
    void *own;
    size_t own_size; /* the most that a decoder has held there */
};

struct block_coder {
    /* Unless the block is the last, this may shorten it and leave the rest for the next. */
    bool (*pack)(struct carryover *carry, struct span *plain, bool last, struct buffer *packed);
    bool (*unpack)(struct carryover *carry, struct span packed, uint8_t *plain, size_t size);
    size_t decoder_memory;                    /* beyond its two blocks and `own` */
    void (*close)(void *own);                 /* optional */
    unsigned nanoseconds_per_byte, mebibytes; /* that encoding takes, roughly */
    bool copies;                              /* it can match earlier bytes */
};

bool blocks_open(struct coder *coder);
enum step blocks_encode(struct coder *coder, struct span *input, bool last,
                        struct out_span *output);
enum step blocks_decode(struct coder *coder, struct span *input, bool last,
                        struct out_span *output);
void blocks_close(struct coder *coder);
void blocks_version(char *text, size_t size);
struct encode_cost blocks_encode_cost(const struct backend *backend, uint64_t size);

#define BLOCK_CODEC(title, block_coder)                                                            \
    {                                                                                              \
        .name = (title), .max_level = NO_LEVELS, .library = "bytecost", .version = blocks_version, \
        .encode_cost = blocks_encode_cost,                                                         \
        .encoder = {blocks_open, blocks_encode, .close = blocks_close},                            \
        .decoder = {blocks_open, blocks_decode, .close = blocks_close}, .own = (block_coder),      \
    }

#endif
