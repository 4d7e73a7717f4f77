/* The frame around our own coders, which each pack a block of bytes in memory.
 *
 * A stream is the geometry, if it was given, and then blocks. Each has two varints, twice its plain
 * size plus one if it is the last, and its packed size. These streams are only ever measured, never
 * stored, so their layout is no promise. */
#ifndef CODEC_BLOCKS_H
#define CODEC_BLOCKS_H

#include "codec/codec.h"
#include "codec/slots.h"

enum { BLOCK_BITS = 22 };

/* What a coder keeps from one block to the next. */
struct memory {
    struct slots slots;
    void *own;
    size_t own_size; /* the most that a decoder has held there */
};

struct block_coder {
    /* Unless the block is the last, this may shorten it and leave the rest for the next. */
    bool (*pack)(struct memory *memory, struct span *plain, bool last, struct buffer *packed);
    bool (*unpack)(struct memory *memory, struct span packed, uint8_t *plain, size_t size);
    size_t decoder_memory;                  /* beyond its two blocks and `own` */
    void (*close)(void *own);               /* optional */
    unsigned nanoseconds_a_byte, mebibytes; /* that encoding takes, roughly */
};

bool blocks_open(struct coder *coder);
enum step blocks_encode(struct coder *coder, struct span *input, bool last, struct room *output);
enum step blocks_decode(struct coder *coder, struct span *input, bool last, struct room *output);
void blocks_close(struct coder *coder);
void blocks_version(char *text, size_t size);
struct appetite blocks_appetite(const struct backend *backend, uint64_t size);

#define BLOCK_CODEC(title, block_coder)                                                            \
    {                                                                                              \
        .name = (title), .max_level = NO_LEVELS, .library = "bytecost", .version = blocks_version, \
        .appetite = blocks_appetite,                                                               \
        .encoder = {blocks_open, blocks_encode, .close = blocks_close},                            \
        .decoder = {blocks_open, blocks_decode, .close = blocks_close}, .blocks = (block_coder),   \
    }

bool varint_append(struct buffer *buffer, uint64_t value);

/* Returns false if the bytes end first. */
bool varint_take(struct span *bytes, uint64_t *value);

#endif
