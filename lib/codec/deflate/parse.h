/* The literals and matches that zlib chooses at levels 4 to 9, where it matches lazily. */
#ifndef CODEC_DEFLATE_PARSE_H
#define CODEC_DEFLATE_PARSE_H

#include "codec/deflate/blocks.h"
#include "codec/deflate/chains.h"

enum {
    FIRST_LAZY_LEVEL = 4,
    /* How far past its stop a parse may read or write. A match can be put off for a longer one once
     * for each length, and the last of them looks ahead. */
    PARSE_OVERRUN = MAX_MATCH + MIN_LOOKAHEAD,
};

/* Positions count from the start of the stream. A parse rests only where no match is pending, so
 * all that follows depends on `position` alone. */
struct parser {
    struct chains chains;
    const struct chain *chain; /* the one to search */
    const struct effort *effort;
    uint64_t offset; /* of the chains' input */
    uint64_t position;
};

/* `bytes` begin at `offset`: the start of the stream, or more than MAX_DISTANCE before `position`.
 * They end with the stream, or PARSE_OVERRUN after the last stop. The caller frees the parser. */
struct parser *parser_open(int level, struct span bytes, uint64_t offset, uint64_t position);

/* Parses to the first resting place from `stop` on, and returns the end of what it wrote. */
struct tokens parse_until(struct parser *parser, uint64_t stop, struct tokens output);

/* The same, but adds the tokens to `blocks`. */
void parse_into_blocks(struct parser *parser, uint64_t stop, struct blocks *blocks);

#endif
