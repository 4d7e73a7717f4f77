#include "parts/spending.h"

#include <math.h>
#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"
#include "base/search.h"

/* A step is the error at each end of a leaf, and costs a call of the decoder. A small file can
 * afford a byte at a time; only a huge stream has steps over USUAL_STEP, to bound the marks. */
enum { LEAST_STEPS = 4096, USUAL_STEP = 1024, MOST_MARKS = 1 << 19 };

/* Costs are in sixteenths of a bit. A match of zstd's takes about 20 bits. */
enum { BIT = 16, MATCH_COST = 20 * BIT, LEAST_MATCH = 5, HASH_BITS = 13, PIECE = 64 };

struct mark {
    uint64_t plain, packed;
};

void spending_start(struct spending *spending, uint64_t packed, uint64_t file_size)
{
    uint64_t step = MAX(MIN(file_size / LEAST_STEPS, USUAL_STEP), packed / MOST_MARKS + 1);

    *spending = (struct spending){.step = (size_t)MIN(step, SPENDING_BLOCK)};
}

void spending_free(struct spending *spending)
{
    buffer_free(&spending->marks);
    free(spending->costs);
}

/* Only bytes that compress over 1,000 times have a run of steps without input. */
bool spending_mark(struct spending *spending, uint64_t packed, uint64_t plain)
{
    struct mark *marks = spending->marks.data;
    size_t count = spending->marks.size / sizeof *marks;

    if (count >= 2 && marks[count - 2].packed == packed) {
        marks[count - 1].plain = plain;
        return true;
    }
    return (count || buffer_append(&spending->marks, &(struct mark){0}, sizeof *marks)) &&
           buffer_append(&spending->marks, &(struct mark){.plain = plain, .packed = packed},
                         sizeof *marks);
}

static size_t match_length(struct span block, size_t earlier, size_t at)
{
    for (size_t length = 0;; length += 8) {
        if (block.size - at - length < 8)
            return length;
        uint64_t differing =
            load_le(block.bytes + earlier + length, 8) ^ load_le(block.bytes + at + length, 8);
        if (differing)
            return length + (size_t)__builtin_ctzll(differing) / 8;
    }
}

/* Greedy LZ77 with one probe, as in LZ4. Adds the cost of each match to its piece, and gathers the
 * literals: `ends` gets how many there are up to the last in each piece. */
static size_t find_matches(struct span block, uint32_t *costs, uint8_t *literals, uint32_t *ends)
{
    uint32_t latest[1 << HASH_BITS] = {0}, count = 0;

    for (size_t at = 0; at < block.size;) {
        size_t length = 0;

        if (at && block.size - at >= 8) {
            uint64_t word = load_le(block.bytes + at, 8) << (64 - 8 * LEAST_MATCH);
            uint32_t *slot = &latest[word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HASH_BITS)];

            length = match_length(block, *slot, at);
            *slot = (uint32_t)at;
        }
        if (length >= LEAST_MATCH) {
            costs[at / PIECE] += MATCH_COST;
            at += length;
        } else {
            literals[count++] = block.bytes[at];
            ends[at++ / PIECE] = count;
        }
    }
    return count;
}

/* zstd codes all the literals of a block with one Huffman table, so each costs its order-0 bits. */
static void estimate_costs(struct span block, uint8_t *literals, uint32_t *costs)
{
    uint32_t counts[256] = {0}, prices[256], ends[SPENDING_BLOCK / PIECE] = {0};

    memset(costs, 0, (block.size / PIECE + 2) * sizeof *costs);
    size_t count = find_matches(block, costs + 1, literals, ends);
    for (size_t i = 0; i < count; i++)
        counts[literals[i]]++;
    for (size_t i = 0; i < LENGTH(counts); i++)
        prices[i] = counts[i] ? MAX((uint32_t)(BIT * log2((double)count / counts[i])), BIT) : 0;
    for (size_t piece = 0, at = 0; piece * PIECE < block.size; piece++) {
        uint32_t sum = costs[piece];

        for (; at < ends[piece]; at++)
            sum += prices[literals[at]];
        costs[piece + 1] += sum;
    }
}

static bool cost_block(struct spending *spending, size_t number, uint64_t offset, size_t size)
{
    if (spending->costed == number)
        return true;
    if (!spending->costs &&
        !(spending->costs = allocate(SPENDING_BLOCK / PIECE + 2, sizeof *spending->costs)))
        return false;
    uint8_t *bytes = allocate(2, size);
    bool good = bytes && source_read_all(spending->plain, offset, bytes, size);
    if (good) {
        estimate_costs((struct span){bytes, size}, bytes + size, spending->costs);
        spending->costed = number;
    }
    free(bytes);
    return good;
}

static double share_of_block(const uint32_t *costs, size_t at, size_t size)
{
    size_t piece = at / PIECE, length = MIN(PIECE, size - piece * PIECE);
    uint32_t all = costs[(size + PIECE - 1) / PIECE];
    double within = (double)(at % PIECE) / (double)length * (costs[piece + 1] - costs[piece]);

    return (costs[piece] + within) / all;
}

/* Between two marks a step apart, the bytes share by length. Where the decoder took a whole block,
 * they share by an estimate of their cost, lest zeros pay for the noise beside them. */
bool spending_before(struct spending *spending, uint64_t offset, uint64_t *packed)
{
    const struct mark *marks = spending->marks.data;
    size_t count = spending->marks.size / sizeof *marks;
    size_t next = count_up_to(offset, marks, count, sizeof *marks);

    *packed = next ? marks[next - 1].packed : 0;
    if (next == count || marks[next - 1].plain == offset)
        return true;
    uint64_t start = marks[next - 1].plain, size = marks[next].plain - start;
    uint64_t spent = marks[next].packed - *packed;
    double share = (double)(offset - start) / (double)size;
    if (spent > spending->step && size <= SPENDING_BLOCK) {
        if (!cost_block(spending, next, start, (size_t)size))
            return false;
        share = share_of_block(spending->costs, (size_t)(offset - start), (size_t)size);
    }
    *packed += MIN((uint64_t)(share * (double)spent + 0.5), spent);
    return true;
}
