#include "codec/deflate/chains.h"

#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"

/* Stamps begin here, so that a cleared head is out of reach. */
enum { FIRST_STAMP = WINDOW, NO_LINK = DISTANCE_MASK };

/* A short input has fewer heads to clear. With the tag, even these hold all 24 bits of a hash. */
enum { FEWEST_HASH_BITS = 13, SHORT_INPUT = 16 << 10 };

/* With more marks than this in a batch, ranking its positions is quicker than counting steps for
 * each match; and with more still, the chain of four bytes saves more than it costs. */
enum { MARKS_FOR_RANKS = BATCH / 20, MARKS_FOR_CHAIN_OF_4 = BATCH * 2 / 5 };

enum { PADDED = BATCH + 3 };

static const uint8_t *batch_bytes(struct span input, size_t start, uint8_t padded[PADDED])
{
    if (start + PADDED <= input.size)
        return input.bytes + start;
    memset(padded, 0, PADDED);
    return start < input.size ? memcpy(padded, input.bytes + start, input.size - start) : padded;
}

/* Fibonacci hashing is one to one, so equal slots and tags mean that three bytes are equal. */
KERNEL_BODY void link_batch(struct chain *chain, struct span input, unsigned hash_bits)
{
    uint8_t padded[PADDED];
    const uint8_t *bytes = batch_bytes(input, chain->end, padded);
    size_t count = MIN(input.size - MIN(input.size, chain->end + chain->width - 1), BATCH);
    uint32_t factor = 0x9e3779b1 << (32 - 8 * chain->width);
    uint32_t stamp = FIRST_STAMP + (uint32_t)(chain->end - chain->start);
    uint32_t slots[4][BATCH / 4], stamps[4][BATCH / 4], *links = &chain->links[chain->end % RING];

    /* The words of every fourth position lie side by side, as vectors need them. */
    for (uint32_t phase = 0; phase < 4; phase++)
#pragma omp simd
        for (size_t i = 0; i < BATCH / 4; i++) {
            uint32_t hash = load_le32(bytes + phase + 4 * i) * factor;

            slots[phase][i] = hash >> (32 - hash_bits);
            stamps[phase][i] =
                (hash << hash_bits & ~(uint32_t)DISTANCE_MASK) | (stamp + phase + 4 * (uint32_t)i);
        }
    if (!chain->end)
        stamps[0][0] = 0; /* position 0 leaves its head clear */
#pragma GCC unroll 2
    for (size_t i = 0; i < BATCH / 4; i++)
#pragma GCC unroll 4
        for (size_t phase = 0; phase < 4; phase++) {
            uint32_t *head = &chain->heads[slots[phase][i]], own = stamps[phase][i];

            links[4 * i + phase] = own - *head;
            *head = own;
        }
    for (size_t i = count; i < BATCH; i++)
        links[i] = NO_LINK;
    find_repeats(chain->links, chain->end % RING, &chain->repeats[chain->end % RING]);
}

/* When the stamps run out, the chain starts anew from the farthest position that is still needed.
 */
KERNEL_BODY void extend_chain(struct chain *chain, struct span input, size_t farthest, size_t end)
{
    unsigned hash_bits = input.size <= SHORT_INPUT ? FEWEST_HASH_BITS : MOST_HASH_BITS;

    if (!chain->end || end - chain->start > DISTANCE_MASK - FIRST_STAMP) {
        memset(chain->heads, 0, sizeof *chain->heads << hash_bits);
        chain->start = chain->end = farthest;
    }
    for (chain->end = MAX(chain->end, farthest); chain->end < end; chain->end += BATCH)
        link_batch(chain, input, hash_bits);
}

KERNEL_BODY void hash_as_zlib(struct chains *chains, size_t start)
{
    uint8_t padded[PADDED];
    const uint8_t *bytes = batch_bytes(chains->input, start, padded);
    uint16_t *hashes = &chains->zlib_hashes[start % RING];

#pragma omp simd
    for (size_t i = 0; i < BATCH; i++)
        hashes[i] =
            (bytes[i] << 10 ^ bytes[i + 1] << 5 ^ bytes[i + 2]) & ((1 << ZLIB_HASH_BITS) - 1);
}

KERNEL_BODY void extend_ranks(struct chains *chains, size_t farthest, size_t end)
{
    if (!chains->ranked)
        memset(chains->next_ranks, 0, sizeof chains->next_ranks);
    for (chains->ranked = MAX(chains->ranked, farthest); chains->ranked < end;
         chains->ranked += BATCH) {
        size_t start = chains->ranked % RING;
        uint32_t ranks[BATCH]; /* narrow stores would slow the first loop by half */

#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH; i++)
            ranks[i] = chains->next_ranks[chains->zlib_hashes[start + i]]++;
        for (size_t i = 0; i < BATCH; i++)
            chains->ranks[start + i] = (uint16_t)ranks[i];
    }
}

/* A match is a near repeat of three bytes, or else its fourth byte ends another repeat, which
 * `fourth` has for all but the batch's last position. Returns the number of marks. */
KERNEL_BODY unsigned mark_batch(struct chains *chains, size_t start, const uint16_t *fourth)
{
    const uint16_t *repeats = &chains->of_3.repeats[start % RING];
    uint8_t flags[BATCH], *marks = &chains->marks[start % RING / 8];
    unsigned count = 0;

#pragma omp simd reduction(+ : count)
    for (size_t i = 0; i < BATCH - 1; i++) {
        uint16_t reach = fourth[i] ? MAX_DISTANCE : MAX_DISTANCE_OF_3;

        flags[i] = (uint16_t)(repeats[i] - 1) < reach;
        count += flags[i];
    }
    flags[BATCH - 1] = repeats[BATCH - 1] != 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < BATCH / 8; i++) /* the product gathers the low bits of eight bytes */
        marks[i] = (uint8_t)(load_le(flags + 8 * i, 8) * 0x0102040810204080 >> 56);
    return count;
}

KERNEL_BODY void enter_batch(struct chains *chains, size_t farthest)
{
    size_t start = MAX(chains->of_3.end, farthest), end = start + BATCH;

    extend_chain(&chains->of_3, chains->input, farthest, end);
    hash_as_zlib(chains, start);
    unsigned marks = mark_batch(chains, start, &chains->of_3.repeats[start % RING + 1]);
    if (marks > MARKS_FOR_RANKS)
        extend_ranks(chains, farthest, end);
    if (marks > MARKS_FOR_CHAIN_OF_4 && !chains->few_searches) {
        extend_chain(&chains->of_4, chains->input, farthest, end);
        mark_batch(chains, start, &chains->of_4.repeats[start % RING]);
    }
}

FOR_AVX2 static void enter_batch_avx2(struct chains *chains, size_t farthest)
{
    enter_batch(chains, farthest);
}

void chains_start(struct chains *chains, struct span input)
{
    chains->input = input;
    chains->few_searches = true;
    chains->of_3.width = 3;
    chains->of_4.width = 4;
    chains->of_3.end = chains->of_4.end = chains->ranked = 0;
}

const struct chain *chains_cover(struct chains *chains, size_t at, size_t end)
{
    size_t farthest = (at - MIN(at, MAX_DISTANCE)) / BATCH * BATCH;

    while (chains->of_3.end < end)
        if (machine_has_avx2())
            enter_batch_avx2(chains, farthest);
        else
            enter_batch(chains, farthest);
    return chains->of_4.end == chains->of_3.end ? &chains->of_4 : &chains->of_3;
}

KERNEL_BODY unsigned count_steps(const struct chains *chains, size_t at, size_t distance)
{
    uint16_t hash = chains->zlib_hashes[at % RING], steps = 0;

    for (size_t from = at - distance, count; from < at; from += count) {
        const uint16_t *hashes = &chains->zlib_hashes[from % RING];

        count = MIN(at - from, RING - from % RING);
#pragma omp simd reduction(+ : steps)
        for (size_t i = 0; i < count; i++)
            steps = (uint16_t)(steps + (hashes[i] == hash));
    }
    return steps;
}

FOR_AVX2 static unsigned count_steps_avx2(const struct chains *chains, size_t at, size_t distance)
{
    return count_steps(chains, at, distance);
}

unsigned chains_count_steps(const struct chains *chains, size_t at, size_t distance)
{
    return machine_has_avx2() ? count_steps_avx2(chains, at, distance)
                              : count_steps(chains, at, distance);
}
