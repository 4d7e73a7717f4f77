#include "codec/deflate/blocks.h"

#include "base/error.h"
#include "codec/deflate/huffman.h"

enum { BLOCK_TOKENS = 16383 }; /* at zlib's default memory level */

/* The rest is from RFC 1951. */
enum { END_OF_BLOCK = 256, FIRST_LENGTH_CODE, LAST_LENGTH_CODE = 285 };
enum { REPEAT_PREVIOUS = 16, REPEAT_ZERO, REPEAT_ZERO_LONG, HEADER_SYMBOLS };
enum { LONGEST_HEADER_CODE = 7, TYPE_BITS = 3, FIXED_DISTANCE_BITS = 5, STORED_LENGTH_BYTES = 4 };

/* What a block's three forms need to know of it. */
struct symbols {
    uint32_t literals_and_lengths[MOST_SYMBOLS], distances[DISTANCE_CODES];
    uint32_t extra_bits, plain_bytes;
};

static uint64_t whole_bytes(uint64_t bits)
{
    return (bits + 7) / 8;
}

/* Four length codes to each power of two, and one for the longest match alone. */
static void add_matches(struct symbols *symbols, unsigned length, uint32_t count)
{
    unsigned rest = length - MIN_MATCH, extra_bits = 29 - (unsigned)__builtin_clz(rest | 4);
    unsigned code = FIRST_LENGTH_CODE + 4 * extra_bits + (rest >> extra_bits);

    symbols->literals_and_lengths[length < MAX_MATCH ? code : LAST_LENGTH_CODE] += count;
    symbols->extra_bits += length < MAX_MATCH ? count * extra_bits : 0;
    symbols->plain_bytes += count * length;
}

static void count_symbols(const struct block *block, struct symbols *symbols)
{
    *symbols = (struct symbols){.literals_and_lengths[END_OF_BLOCK] = 1};
    for (size_t byte = 0; byte < END_OF_BLOCK; byte++)
        symbols->plain_bytes += symbols->literals_and_lengths[byte] = block->tokens[byte];
    for (unsigned length = MIN_MATCH; length <= MAX_MATCH; length++)
        if (block->tokens[MATCH_TOKEN + length])
            add_matches(symbols, length, block->tokens[MATCH_TOKEN + length]);
    for (unsigned code = 0; code < DISTANCE_CODES; code++) {
        symbols->distances[code] = block->distance_codes[code];
        symbols->extra_bits += symbols->distances[code] * (MAX(code / 2, 1) - 1);
    }
}

static uint32_t fixed_bits(const struct symbols *symbols)
{
    uint32_t bits = TYPE_BITS + symbols->extra_bits;

    for (size_t i = 0; i < MOST_SYMBOLS; i++)
        bits += symbols->literals_and_lengths[i] * (i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : 8);
    for (size_t i = 0; i < DISTANCE_CODES; i++)
        bits += symbols->distances[i] * FIXED_DISTANCE_BITS;
    return bits;
}

/* zlib codes each run of one length greedily, and never across the two codes of a header. */
static void count_runs(const struct huffman_code *code, uint32_t counts[HEADER_SYMBOLS])
{
    for (size_t at = 0, end = 0; at < code->size; at = end) {
        unsigned length = code->lengths[at], most = length ? 6 : 138;

        while (end < code->size && code->lengths[end] == length)
            end++;
        if (length) {
            counts[length]++;
            at++;
        }
        for (size_t run; (run = MIN(end - at, most)) >= 3; at += run)
            counts[length ? REPEAT_PREVIOUS : run <= 10 ? REPEAT_ZERO : REPEAT_ZERO_LONG]++;
        counts[length] += (uint32_t)(end - at);
    }
}

static uint32_t dynamic_bits(const struct symbols *symbols)
{
    static const uint8_t order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    struct huffman_code literals, distances, header;
    uint32_t runs[HEADER_SYMBOLS] = {0}, listed = HEADER_SYMBOLS;

    huffman_build(&literals, symbols->literals_and_lengths, MOST_SYMBOLS, LONGEST_CODE);
    huffman_build(&distances, symbols->distances, DISTANCE_CODES, LONGEST_CODE);
    count_runs(&literals, runs);
    count_runs(&distances, runs);
    huffman_build(&header, runs, HEADER_SYMBOLS, LONGEST_HEADER_CODE);
    while (!header.lengths[order[listed - 1]])
        listed--;
    uint32_t sizes = 5 + 5 + 4; /* HLIT, HDIST and HCLEN */
    uint32_t repeats =
        2 * runs[REPEAT_PREVIOUS] + 3 * runs[REPEAT_ZERO] + 7 * runs[REPEAT_ZERO_LONG];
    return TYPE_BITS + sizes + 3 * listed + header.bits + repeats + literals.bits + distances.bits +
           symbols->extra_bits;
}

static void add_stored(struct blocks *blocks, uint32_t bytes)
{
    blocks->bits = 8 * (whole_bytes(blocks->bits + TYPE_BITS) + STORED_LENGTH_BYTES + bytes);
}

/* zlib compares whole bytes, and of equals takes the simpler form. It cannot store a block that has
 * left its window, but one so long has enough matches that the fixed code beats storing anyway. */
static void end_block(struct blocks *blocks)
{
    struct symbols symbols;

    count_symbols(&blocks->open, &symbols);
    uint32_t fixed = fixed_bits(&symbols), dynamic = dynamic_bits(&symbols);
    uint32_t coded = whole_bytes(fixed) <= whole_bytes(dynamic) ? fixed : dynamic;
    if (symbols.plain_bytes + STORED_LENGTH_BYTES <= whole_bytes(coded))
        add_stored(blocks, symbols.plain_bytes);
    else
        blocks->bits += coded;
    blocks->open = (struct block){0};
}

/* Counts into four tables in turn, so that equal tokens do not wait for each other. */
static void count_tokens(struct block *block, struct tokens *from, size_t count)
{
    uint32_t tables[4][TOKEN_VALUES] = {0};
    size_t i = 0, matches = 0;

    for (; i + 4 <= count; i += 4)
#pragma GCC unroll 4
        for (size_t table = 0; table < 4; table++)
            tables[table][from->token[i + table]]++;
    for (; i < count; i++)
        tables[0][from->token[i]]++;
    for (size_t token = 0; token < TOKEN_VALUES; token++) {
        uint16_t sum =
            (uint16_t)(tables[0][token] + tables[1][token] + tables[2][token] + tables[3][token]);

        block->tokens[token] += sum;
        matches += token >= MATCH_TOKEN + MIN_MATCH ? sum : 0;
    }
    while (matches--)
        block->distance_codes[*from->distance_code++]++;
    from->token += count;
    block->size += count;
}

void blocks_add(struct blocks *blocks, struct tokens from, struct tokens to)
{
    while (from.token < to.token) {
        if (blocks->open.size == BLOCK_TOKENS)
            end_block(blocks);
        count_tokens(&blocks->open, &from,
                     MIN((size_t)(to.token - from.token), BLOCK_TOKENS - blocks->open.size));
        blocks->ends_in_match = from.token[-1] >= MATCH_TOKEN + MIN_MATCH;
    }
}

/* If a match fills the last block, zlib ends it before it sees the end, and adds an empty one. */
uint64_t blocks_finish(struct blocks *blocks)
{
    if (blocks->open.size == BLOCK_TOKENS && blocks->ends_in_match)
        end_block(blocks);
    end_block(blocks);
    return whole_bytes(blocks->bits);
}

uint64_t blocks_sync_flush(struct blocks *blocks)
{
    if (blocks->open.size)
        end_block(blocks);
    add_stored(blocks, 0);
    return whole_bytes(blocks->bits);
}
