#include "codec/deflate/parse.h"

#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"

enum { LITERALS_AT_ONCE = 16, BYTES_AT_ONCE = 16 << 10 };
enum { FEW_MATCHES = BATCH / 50 }; /* in a batch */

/* zlib's settings for a level. */
struct effort {
    unsigned good;  /* to improve on a match this long, take a quarter of the steps */
    unsigned lazy;  /* take a match this long without trying the next position */
    unsigned nice;  /* end a search at a match this long */
    unsigned steps; /* along the chain, at most */
};

static const struct effort efforts[] = {
    [4] = {.good = 4, .lazy = 4, .nice = 16, .steps = 16},
    [5] = {.good = 8, .lazy = 16, .nice = 32, .steps = 32},
    [6] = {.good = 8, .lazy = 16, .nice = 128, .steps = 128},
    [7] = {.good = 8, .lazy = 32, .nice = 128, .steps = 256},
    [8] = {.good = 32, .lazy = 128, .nice = 258, .steps = 1024},
    [9] = {.good = 32, .lazy = 258, .nice = 258, .steps = 4096},
};

struct match {
    unsigned length, distance; /* the latter is 0 for none */
};

static unsigned common_length(const uint8_t *a, const uint8_t *b, unsigned most)
{
    unsigned length = 0;

    for (; length + 8 <= most; length += 8) {
        uint64_t difference = load_le(a + length, 8) ^ load_le(b + length, 8);

        if (difference)
            return length + (unsigned)__builtin_ctzll(difference) / 8;
    }
    while (length < most && a[length] == b[length])
        length++;
    return length;
}

/* zlib goes the full distance only in its first step, and never to the first byte of its window.
 * The window slides to begin at that very byte only when the input is about to end. */
static bool reaches_farthest(const struct parser *parser, size_t at, unsigned steps)
{
    return steps == 1 && ((parser->offset + at) % WINDOW != MAX_DISTANCE ||
                          parser->chains.input.size - at >= MIN_LOOKAHEAD);
}

/* The distance of the next candidate after `head` that may be longer than `length`, or 0. It must
 * repeat both the first bytes (the head) and those that end one past that length (the tail). Either
 * chain may be by far the shorter, so both are walked at once. Each repeat of the first three bytes
 * takes at least one of zlib's steps, which bounds the walk. */
static inline size_t next_candidate(const struct parser *parser, size_t at, size_t length,
                                    size_t head, unsigned *steps_left)
{
    const uint16_t *repeats = parser->chain->repeats;
    const uint8_t *here = parser->chains.input.bytes + at;
    uint32_t first = load_le32(here), last = load_le32(here + length - 3);
    size_t tail_at = at + length + 1 - parser->chain->width, reach = MIN(at - 1, MAX_DISTANCE);

    for (size_t tail = 0;;) {
        size_t head_link = repeats[(at - head) % RING],
               tail_link = repeats[(tail_at - tail) % RING];

        head += head_link;
        tail += tail_link;
        if (!head_link || !tail_link || MAX(head, tail) > reach)
            return 0;
        if ((load_le32(here - head) ^ first) << 8 == 0 && !(*steps_left)--)
            return 0;
        if (load_le32(here - head + length - 3) == last)
            return head;
        if (load_le32(here - tail) == first && tail > head)
            return tail;
    }
}

/* The nearest of the longest matches that zlib would see, if it is longer than `length`. */
static struct match longest_match(const struct parser *parser, size_t at, unsigned length)
{
    const struct effort *effort = parser->effort;
    const uint8_t *here = parser->chains.input.bytes + at;
    unsigned most = (unsigned)MIN(parser->chains.input.size - at, MAX_MATCH);
    unsigned max_steps = length >= effort->good ? effort->steps / 4 : effort->steps;
    unsigned nice = MIN(effort->nice, most), steps_left = max_steps;
    struct match best = {length, 0};
    size_t distance = 0;

    while (best.length < nice &&
           (distance = next_candidate(parser, at, best.length, distance, &steps_left))) {
        length = common_length(here, here - distance, most);
        if (length <= best.length)
            continue;
        unsigned steps = chains_steps(&parser->chains, at, distance);
        if (steps > max_steps || (distance == MAX_DISTANCE && !reaches_farthest(parser, at, steps)))
            break;
        best = (struct match){length, (unsigned)distance};
        steps_left = max_steps - steps;
    }
    return best;
}

/* Most searches would end at their first step, which is worth taking in line. */
static inline struct match longer_match(const struct parser *parser, size_t at, unsigned length)
{
    const struct chain *chain = parser->chain;

    return MIN(chain->repeats[at % RING], chain->repeats[(at + length + 1 - chain->width) % RING])
               ? longest_match(parser, at, length)
               : (struct match){0};
}

static struct match shortest_match(const struct parser *parser, size_t at)
{
    unsigned distance = parser->chains.of_3.repeats[at % RING];
    bool seen = distance <= MAX_DISTANCE_OF_3 &&
                chains_steps(&parser->chains, at, distance) <= parser->effort->steps;

    return (struct match){MIN_MATCH, seen ? distance : 0};
}

static size_t next_mark(const struct chains *chains, size_t at, size_t stop)
{
    size_t word = at / 64 * 64;
    uint64_t bits = load_le(&chains->marks[word % RING / 8], 8) & UINT64_MAX << at % 64;

    while (!bits && (word += 64) < stop)
        bits = load_le(&chains->marks[word % RING / 8], 8);
    return bits ? MIN(word + (size_t)__builtin_ctzll(bits), stop) : stop;
}

/* Copies whole groups while the input has them, since the short loop's end is hard to predict. */
static uint16_t *put_literals(uint16_t *restrict tokens, const uint8_t *restrict bytes,
                              size_t count, size_t readable)
{
    size_t done = 0;

    if (count + LITERALS_AT_ONCE <= readable)
        do
            for (size_t i = 0; i < LITERALS_AT_ONCE; i++)
                tokens[done + i] = bytes[done + i];
        while ((done += LITERALS_AT_ONCE) < count);
    else
        for (; done < count; done++)
            tokens[done] = bytes[done];
    return tokens + count;
}

/* Two codes to each power of two. */
static uint8_t distance_code(unsigned distance)
{
    unsigned extra_bits = 30 - (unsigned)__builtin_clz((distance - 1) | 2);

    return (uint8_t)(2 * extra_bits + ((distance - 1) >> extra_bits));
}

static inline void put_match(struct tokens *output, struct match match)
{
    *output->token++ = (uint16_t)(MATCH_TOKEN + match.length);
    *output->distance_code++ = distance_code(match.distance);
}

/* Lazy matching: a match gives way to a longer one at the next position. */
static size_t parse_covered(const struct parser *parser, size_t at, size_t stop, struct tokens *end)
{
    struct span input = parser->chains.input;
    struct tokens output = *end;

    while (at < stop) {
        size_t mark = next_mark(&parser->chains, at, stop);

        output.token = put_literals(output.token, input.bytes + at, mark - at, input.size - at);
        at = mark;
        if (at == stop)
            break;
        struct match match = longer_match(parser, at, MIN_MATCH);
        if (!match.distance)
            match = shortest_match(parser, at);
        if (!match.distance) {
            *output.token++ = input.bytes[at++];
            continue;
        }
        while (match.length < parser->effort->lazy) {
            struct match next = longer_match(parser, at + 1, match.length);

            if (!next.distance)
                break;
            *output.token++ = input.bytes[at++];
            match = next;
        }
        put_match(&output, match);
        at += match.length;
    }
    *end = output;
    return at;
}

/* Deep in a run of one byte, zlib's first step finds the longest match. That needs no chains. */
static bool is_in_run(struct span input, size_t at)
{
    return at > 1 && input.size - at >= MAX_MATCH &&
           memcmp(input.bytes + at - 1, input.bytes + at, MAX_MATCH) == 0;
}

struct tokens parse_until(struct parser *parser, uint64_t stop, struct tokens output)
{
    struct chains *chains = &parser->chains;
    size_t at = (size_t)(parser->position - parser->offset), end = (size_t)(stop - parser->offset);

    while (at < end)
        if (is_in_run(chains->input, at)) {
            put_match(&output, (struct match){MAX_MATCH, 1});
            at += MAX_MATCH;
        } else {
            const uint8_t *before = output.distance_code;

            parser->chain = chains_cover(chains, at, at + PARSE_OVERRUN + 1);
            at = parse_covered(parser, at, MIN(end, parser->chain->end - PARSE_OVERRUN), &output);
            chains->few_searches = output.distance_code - before < FEW_MATCHES;
        }
    parser->position = parser->offset + at;
    return output;
}

void parse_into_blocks(struct parser *parser, uint64_t stop, struct blocks *blocks)
{
    uint16_t tokens[BYTES_AT_ONCE + PARSE_OVERRUN];
    uint8_t distance_codes[BYTES_AT_ONCE / MIN_MATCH + 1];
    struct tokens start = {tokens, distance_codes};

    while (parser->position < stop)
        blocks_add(blocks, start,
                   parse_until(parser, MIN(stop, parser->position + BYTES_AT_ONCE), start));
}

struct parser *parser_open(int level, struct span bytes, uint64_t offset, uint64_t position)
{
    struct parser *parser = malloc(sizeof *parser); /* most of it needs no clearing */

    if (!parser) {
        error_set_memory();
        return NULL;
    }
    parser->effort = &efforts[level];
    parser->offset = offset;
    parser->position = position;
    chains_start(&parser->chains, bytes);
    return parser;
}
