/* The counted deflate size against zlib's. usage: deflate TEST [ROUNDS] */
#include "../support/deflated.h"
#include "base/byteorder.h"
#include "codec/codec.h"
#include "codec/deflate/join.h"

enum { BLOCK = 16383, LONGEST = DISTANCE_MASK + 50000 };

static uint8_t data[LONGEST];

static int any_level(void)
{
    return 4 + (int)draw(6);
}

/* On a copy of just that size, so that the sanitizer sees any read past the end. */
static void check_piece(int level, size_t size, size_t history, bool last)
{
    uint8_t *copy = malloc(MAX(size, 1));
    uint64_t packed;

    CHECK(copy);
    struct span bytes = {memcpy(copy, data, size), size};
    CHECK(deflate_piece(level, bytes, history, last, &packed));
    CHECK(packed == zlib_size(level, bytes, history, last));
    free(copy);
}

static void check(int level, size_t size)
{
    check_piece(level, size, 0, true);
}

static void noise(size_t at, size_t end, size_t values)
{
    while (at < end)
        data[at++] = (uint8_t)draw(values);
}

static void copy_back(size_t at, size_t end, size_t distance)
{
    for (; at < end; at++)
        data[at] = data[at - distance];
}

/* Counts in two digits that share no value, so that three bytes do not repeat within a window. */
static void no_repeats(size_t end)
{
    for (size_t at = 0; at < end; at++)
        data[at] = (uint8_t)(at % 2 ? 128 + at / 256 % 128 : at / 2 % 128);
}

/* Stretches of noise, floats, runs, and copies with a few changes. */
static void mixture(size_t start, size_t size, size_t longest_stretch)
{
    for (size_t at = start, end; at < size; at = end) {
        size_t kind = draw(at ? 6 : 3), width = 2 << draw(2), length = 1 + draw(longest_stretch);

        end = MIN(at + length, size);
        noise(at, end, kind ? 256 : 2 + draw(30));
        for (size_t i = at; kind == 1 && i < end; i += width)
            data[i] = (uint8_t)(60 + draw(3) + draw(3));
        if (kind >= 3)
            copy_back(at, end, 1 + draw(MIN(at, kind == 3 ? 3 : kind == 4 ? 300 : WINDOW)));
        for (size_t changes = kind >= 3 ? draw(2) * draw(length / 8 + 1) : 0; changes; changes--)
            data[at + draw(end - at)] = (uint8_t)draw(4);
    }
}

static void test_mixtures(void)
{
    for (size_t size = 0; size < 1200; size += 1 + size / 300) {
        mixture(0, size, 1 + draw(400));
        check_piece(any_level(), size, draw(2) * draw(size + 1), draw(2));
    }
    for (int i = 0; i < 60; i++) {
        size_t size = draw(4) ? draw(100000) : WINDOW * (1 + draw(3)) - 300 + draw(600);

        mixture(0, size, (size_t)4 << draw(13));
        check_piece(any_level(), size, draw(2) * MIN(size, WINDOW), draw(4));
    }
}

/* One copy, which alone has bytes of 16 or more, and so is the first in zlib's chain. The input
 * ends around the lookahead from there; or a nearer match takes the first step. */
static void check_far_copy(size_t from, size_t distance)
{
    static const size_t lefts[] = {20, MIN_LOOKAHEAD - 1, MIN_LOOKAHEAD, 900};
    size_t at = from + distance;

    noise(0, at + 900, 16);
    for (size_t i = 0; i < 20; i++)
        data[from + i] = data[at + i] = (uint8_t)(16 | draw(256));
    for (size_t i = distance == MAX_DISTANCE ? 0 : 3; i < LENGTH(lefts); i++)
        check(any_level(), at + lefts[i]);
    memcpy(data + at - 5000, data + at, 3);
    check(any_level(), at + 900);
}

/* Around the farthest distances, from position 0, and from where the window slides to. */
static void test_distances(void)
{
    for (size_t distance = MAX_DISTANCE - 1; distance <= MAX_DISTANCE + 1; distance++)
        for (size_t slides = 0; slides < 3; slides++)
            for (size_t from = slides * WINDOW - !!slides; from <= slides * WINDOW + 1; from++)
                check_far_copy(from, distance);
    for (size_t i = 0; i < 36; i++) {
        size_t distance = MAX_DISTANCE_OF_3 - 1 + i % 3;

        noise(0, 6000, 100);
        for (size_t at = distance + i / 3; at < 5900; at += 50)
            copy_back(at, at + 3 + i / 18, distance);
        check(any_level(), 6000);
    }
}

/* A match behind just so many entries of zlib's chain: collisions, or shorter matches. A match at
 * the position before may cut the steps to a quarter. */
static void check_steps(int level, size_t entries, size_t length, size_t before, bool collide)
{
    size_t from = 100, at = from + 300 + 5 * entries + draw(2) * 2000;

    noise(0, at + 400, 256);
    for (size_t i = 0, place = from + 300; i < entries; i++, place += 5) {
        copy_back(place, place + 3, place - from);
        data[place] ^= (uint8_t)(collide ? 32 * (1 + draw(7)) : 0);
        data[place + 3] = data[from + 3] ^ (uint8_t)(1 + draw(255));
    }
    copy_back(at, at + length, at - from);
    memcpy(data + 10, data + at - 1, before);
    check(level, at + 400);
}

static void test_steps(void)
{
    static const size_t limits[] = {16, 32, 128, 256, 1024, 4096},
                        befores[] = {0, 3, 4, 7, 8, 15, 16, 31, 32};

    for (int level = 4; level <= 9; level++)
        for (size_t i = 0; i < LENGTH(befores); i++)
            for (size_t less = 0; less < 3; less++) {
                size_t limit = limits[level - 4];

                check_steps(level, limit - less, 60, befores[i], draw(2));
                check_steps(level, limit / 4 - less, 60, befores[i], draw(2));
                if (!i)
                    check_steps(level, limit - less, 3, 0, true);
            }
}

/* Words that the chain of four bytes mistakes for repeats take none of zlib's steps. They differ by
 * the inverse of its hash's factor. */
static void test_false_repeats(void)
{
    for (int round = 0; round < 20; round++) {
        noise(0, 200, 256);
        store_le32(data + 200, load_le32(data + 100) + 0x0e8b2f51);
        copy_back(204, 400, 4);
        noise(400, 5000, 4);
        copy_back(3500, 3550, 3400);
        check(4, 5000);
    }
}

/* A near match of each length, and a longer one that is farther or a position later. Then short
 * periods, which need only one distance code. */
static void test_lengths(void)
{
    for (size_t length = MIN_MATCH; length <= MAX_MATCH + 1; length++)
        for (size_t i = 0; i < 12; i++) {
            noise(0, 1500, 128);
            copy_back(1000, 1300, 900);
            data[999] = 255;
            data[599] = 253;
            memcpy(data + 600, data + 1000 - i % 2, length);
            data[600 + length] = 254;
            check(4 + (int)i / 2, 1500);
            if (!i)
                check(any_level(), 1000 + length + draw(4));
        }
    for (size_t size = 4; size < 40000; size += size < 600 ? 1 : 601) {
        noise(0, 4, 256);
        copy_back(1 + size % 3, size, 1 + size % 3);
        check(any_level(), size);
    }
}

/* Each position has a longer match than the one before, and the count is interrupted among them. */
static void test_interruptions(void)
{
    enum { AT = 30000, SIZE = AT + 1000 };

    noise(0, SIZE, 128);
    for (size_t i = 0, place = 1; i < 220; place += 5 + i++) {
        memcpy(data + place, data + AT + i, 4 + i);
        data[place + 4 + i] = 255;
    }
    uint64_t expected = zlib_size(9, (struct span){data, SIZE}, 0, true);
    for (size_t cut = AT; cut <= SIZE; cut += 25) {
        struct deflate_counter counter = deflate_counter_start(9);

        CHECK(deflate_count(&counter, (struct span){data, cut}, 0, DEFLATE_MORE));
        CHECK(deflate_count(&counter, (struct span){data, SIZE}, 0, DEFLATE_FINISH));
        CHECK(deflate_counted(&counter) == expected);
    }
}

/* The last token around the end of a block, and data on the edge of being stored. */
static void test_blocks(void)
{
    for (size_t literals = BLOCK - 3; literals <= BLOCK + 1; literals++)
        for (size_t after = 0; after < 12; after++) {
            no_repeats(literals);
            data[literals - 1] = 255;
            copy_back(literals, literals + 12, 100);
            check_piece(any_level(), literals + after, 0, true);
            check_piece(any_level(), literals + after, 0, false);
        }
    for (size_t values = 200; values <= 256; values++) {
        noise(0, (size_t)3 * BLOCK, values);
        noise(BLOCK, (size_t)2 * BLOCK, 256);
        check(6, (size_t)2 * BLOCK + draw(BLOCK));
    }
}

/* Counts that grow like Fibonacci's numbers make the deepest trees. Noise keeps them literals. */
static void test_long_codes(void)
{
    for (int round = 0; round < 60; round++) {
        size_t size = 0, common = 30 + draw(100), rare = 8 + draw(5);

        for (size_t value = 0, a = 1, b = 2; value < rare; value++, b += a, a = b - a)
            for (size_t i = a + draw(2) * draw(value + 1) / 4; i; i--)
                data[size++] = (uint8_t)(255 - value);
        noise(size, BLOCK, common);
        for (size_t i = 0; i < size; i++) {
            size_t other = draw(BLOCK);
            uint8_t byte = data[i];

            data[i] = data[other];
            data[other] = byte;
        }
        check(6, BLOCK);
    }
}

static bool next_bytes(void *context, size_t *stream, struct span *bytes)
{
    struct span *left = context;
    size_t size = 1 + draw(100000);

    *stream = 0;
    *bytes = (struct span){left->bytes, MIN(size, left->size)};
    span_skip(left, bytes->size);
    return true;
}

/* From before the end of the first piece, the input repeats, so that two parses stay out of step.
 */
static void check_join(size_t size, size_t period, size_t repeats_until)
{
    struct span bytes = {data, size};
    int level = 4 + (int)draw(3);
    struct deflate_counter whole = deflate_counter_start(level);

    memset(data, 0, DEFLATE_PIECE);
    mixture(DEFLATE_PIECE - 100000, size, 3000);
    if (period)
        copy_back(DEFLATE_PIECE - 9000, repeats_until, period);
    CHECK(deflate_count(&whole, bytes, 0, DEFLATE_FINISH));
    CHECK(deflate_counted(&whole) == zlib_size(level, bytes, 0, true));
    for (int threads = 1; threads <= 3; threads += 2) {
        struct deflate_counter counters[MOST_STREAMS];
        struct span left = bytes;

        CHECK(deflate_count_streams((struct streams){next_bytes, &left}, level, threads, counters));
        CHECK(counters->position == size && counters->blocks.bits == whole.blocks.bits);
    }
}

static void test_joins(void)
{
    static const size_t pasts[] = {0, 1, PARSE_OVERRUN, 90000};

    for (size_t i = 0; i < LENGTH(pasts); i++) {
        check_join(DEFLATE_PIECE + pasts[i], 0, 0);
        check_join(DEFLATE_PIECE + pasts[i], 1 + i % 2 * 6,
                   DEFLATE_PIECE + pasts[i] - pasts[i] / 9);
    }
    check_join(DEFLATE_PIECE * 5 / 2, 7, DEFLATE_PIECE * 9 / 4); /* a whole piece is parsed again */
    check_join(LONGEST, 0, 0); /* counted in one go, it outlasts a chain's stamps */
}

static void test_kernels(void)
{
    static uint32_t links[RING];
    uint16_t plain[BATCH], vector[BATCH];

    for (size_t longest = 30; longest < RING; longest *= 2) {
        for (size_t i = 0; i < RING; i++)
            links[i] = (uint32_t)(draw(8) << (DISTANCE_BITS + 8) | (1 + draw(longest)));
        for (uint32_t start = 0; start < RING; start += 7 * BATCH) {
            find_repeats_plain(links, start, plain);
            find_repeats(links, start, vector);
            CHECK(memcmp(plain, vector, sizeof plain) == 0);
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {
        {"mixtures", test_mixtures},
        {"distances", test_distances},
        {"steps", test_steps},
        {"lengths", test_lengths},
        {"blocks", test_blocks},
        {"long-codes", test_long_codes},
        {"false-repeats", test_false_repeats},
        {"interruptions", test_interruptions},
        {"joins", test_joins},
        {"kernels", test_kernels},
    };
    size_t i = 0;

    CHECK(argc > 1);
    while (strcmp(argv[1], tests[i].name) != 0)
        CHECK(++i < LENGTH(tests));
    for (long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1; rounds > 0; rounds--)
        tests[i].run();
    return 0;
}
