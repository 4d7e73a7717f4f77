#include "parts/spending.h"

#include <math.h>
#include <stdlib.h>

#include "base/byteorder.h"
#include "base/error.h"

/* A step is the error at each end of a leaf, and costs a call of the decoder. A small file can
 * afford a byte at a time; only a huge stream has steps over USUAL_STEP, to bound the marks. */
enum { LEAST_STEPS = 4096, USUAL_STEP = 256, MOST_MARKS = 1 << 19 };

enum { PIECE = 64, HASH_BITS = 14, LEAST_MATCH = 5, MATCH_BITS = 20 };

struct mark {
    uint64_t packed, plain;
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
           buffer_append(&spending->marks, &(struct mark){packed, plain}, sizeof *marks);
}

/* Greedy LZ77 with one probe, as in LZ4. Adds the matches' bits to their pieces, and flags and
 * counts the literals. */
static void find_matches(struct span block, uint32_t *bits, bool *is_literal, uint32_t *counts)
{
    uint32_t latest[1 << HASH_BITS] = {0};

    for (size_t at = 0, length; at < block.size; at += length) {
        length = 0;
        if (at && block.size - at >= 8) {
            uint64_t word = load_le(block.bytes + at, 8) << (64 - 8 * LEAST_MATCH);
            uint32_t *slot = &latest[word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HASH_BITS)];

            while (at + length < block.size &&
                   block.bytes[*slot + length] == block.bytes[at + length])
                length++;
            *slot = (uint32_t)at;
        }
        if (length >= LEAST_MATCH) {
            bits[at / PIECE] += MATCH_BITS;
        } else {
            is_literal[at] = true;
            counts[block.bytes[at]]++;
            length = 1;
        }
    }
}

/* zstd codes all the literals of a block with one Huffman table, so each costs its order-0 bits. */
static void estimate_costs(struct span block, bool *is_literal, uint32_t *costs)
{
    uint32_t counts[256] = {0}, literals = 0;
    float bits[256];

    memset(costs, 0, (block.size / PIECE + 2) * sizeof *costs);
    find_matches(block, costs + 1, is_literal, counts);
    for (size_t i = 0; i < LENGTH(counts); i++)
        literals += counts[i];
    for (size_t i = 0; i < LENGTH(counts); i++)
        bits[i] = counts[i] ? MAX(log2f((float)literals / (float)counts[i]), 1) : 0;
    for (size_t piece = 0; piece * PIECE < block.size; piece++) {
        float sum = 0;

        for (size_t at = piece * PIECE; at < MIN((piece + 1) * PIECE, block.size); at++)
            sum += (float)is_literal[at] * bits[block.bytes[at]];
        costs[piece + 1] += costs[piece] + (uint32_t)sum;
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
        estimate_costs((struct span){bytes, size}, (bool *)(bytes + size), spending->costs);
        spending->costed = number;
    }
    free(bytes);
    return good;
}

static double share_of_block(const uint32_t *costs, size_t at, size_t size)
{
    size_t piece = at / PIECE, length = MIN(PIECE, size - piece * PIECE);
    double within = (double)(at % PIECE) / (double)length * (costs[piece + 1] - costs[piece]);

    return (costs[piece] + within) / costs[(size + PIECE - 1) / PIECE];
}

/* Between two marks a step apart, the bytes share by length. Where the decoder took a whole block,
 * they share by an estimate of their cost, lest zeros pay for the noise beside them. */
bool spending_before(struct spending *spending, uint64_t offset, uint64_t *packed)
{
    const struct mark *marks = spending->marks.data;
    size_t count = spending->marks.size / sizeof *marks, next = 0;

    for (size_t high = count; next < high;) {
        size_t middle = next + (high - next) / 2;

        if (marks[middle].plain <= offset)
            next = middle + 1;
        else
            high = middle;
    }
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
