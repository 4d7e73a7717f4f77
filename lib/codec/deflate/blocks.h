/* Tokens cut into blocks as zlib cuts them, and the size of each block from its counts. */
#ifndef CODEC_DEFLATE_BLOCKS_H
#define CODEC_DEFLATE_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MIN_MATCH = 3, MAX_MATCH = 258, DISTANCE_CODES = 30 };

/* A token is a literal byte, or MATCH_TOKEN plus the length of a match. */
enum { MATCH_TOKEN = 256 - MIN_MATCH, TOKEN_VALUES = MATCH_TOKEN + MAX_MATCH + 1 };

/* A place in two arrays: the tokens, and a distance code for each match among them. */
struct tokens {
    uint16_t *token;
    uint8_t *distance_code;
};

/* Zeroed is the start of a stream. */
struct blocks {
    uint64_t bits; /* of the blocks that have ended */
    bool ends_in_match;
    struct block {
        size_t size; /* in tokens */
        uint16_t tokens[TOKEN_VALUES], distance_codes[DISTANCE_CODES];
    } open;
};

void blocks_add(struct blocks *blocks, struct tokens from, struct tokens to);

/* These end the open block as Z_FINISH and Z_SYNC_FLUSH do, and return the stream's bytes. */
uint64_t blocks_finish(struct blocks *blocks);
uint64_t blocks_sync_flush(struct blocks *blocks);

#endif
