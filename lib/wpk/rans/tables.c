#include "wpk/rans/tables.h"

#include <math.h>

enum { LARGEST_ROOT = 255, LONGEST_PREFIX = 8 };

static unsigned sum_capped(const uint16_t slots[SYMBOLS], uint16_t cap)
{
    uint16_t sum = 0;

#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < SYMBOLS; i++)
        sum = (uint16_t)(sum + MIN(slots[i], cap));
    return sum;
}

/* Trims the largest frequencies until they sum to SLOTS. Of equal ones, the first goes first. */
static void remove_excess(uint16_t slots[SYMBOLS], uint16_t most)
{
    uint16_t cap = most; /* the lowest that leaves enough; rounding adds at most one slot each */

    for (uint16_t step = SYMBOLS / 2; step; step /= 2)
        if (step < cap && sum_capped(slots, (uint16_t)(cap - step)) >= SLOTS)
            cap = (uint16_t)(cap - step);
    unsigned excess = sum_capped(slots, cap) - SLOTS;
    for (size_t i = 0; i < SYMBOLS; i++)
        slots[i] = MIN(slots[i], cap);
    for (; excess; slots++) {
        unsigned gives = *slots == cap;

        *slots = (uint16_t)(*slots - gives);
        excess -= gives;
    }
}

/* The commonest symbols make up for the rounding. */
static bool share_slots(const uint8_t roots[SYMBOLS], uint16_t slots[SYMBOLS])
{
    int32_t total = 0;
    uint16_t most = 0;

    for (size_t i = 0; i < SYMBOLS; i++)
        total += roots[i] * roots[i];
    if (!total)
        return false;
#pragma omp simd reduction(max : most)
    for (size_t i = 0; i < SYMBOLS; i++) {
        /* In doubles it is as exact, and vectors can do it. */
        int32_t dividend = roots[i] * roots[i] * SLOTS + total / 2;
        uint16_t share = (uint16_t)(int32_t)((double)dividend / total);

        slots[i] = share ? share : roots[i] > 0;
        most = MAX(most, slots[i]);
    }
    unsigned sum = sum_capped(slots, most);
    if (sum > SLOTS) {
        remove_excess(slots, most);
        return true;
    }
    while (*slots != most)
        slots++;
    *slots = (uint16_t)(most + SLOTS - sum);
    return true;
}

/* An Elias gamma code of the difference from the root before, with its sign in the lowest bit. */
static void put_root(struct bit_writer *writer, int difference)
{
    unsigned number = (unsigned)(difference > 0 ? 2 * difference : 1 - 2 * difference);
    unsigned length = 31 - (unsigned)__builtin_clz(number);

    bits_put(writer, 1u << length, length + 1);
    bits_put(writer, number - (1u << length), length);
}

bool table_write(struct bit_writer *writer, const uint32_t counts[SYMBOLS], uint16_t slots[SYMBOLS])
{
    uint8_t roots[SYMBOLS];
    size_t first = SYMBOLS, last = 0;
    double total = 0;

    for (size_t i = 0; i < SYMBOLS; i++) {
        total += counts[i];
        first = counts[i] ? MIN(first, i) : first;
        last = counts[i] ? i : last;
    }
    bits_put(writer, total > 0, 1);
    if (total == 0)
        return false;
    double scale = fmin(1.0 / 3, LARGEST_ROOT * LARGEST_ROOT / total);
    for (size_t i = 0; i < SYMBOLS; i++)
        roots[i] = (uint8_t)MAX(lround(sqrt(counts[i] * scale)), counts[i] > 0);
    bits_put(writer, first | last << 8, 16);
    for (size_t i = first; i <= last; i++)
        put_root(writer, roots[i] - (i > first ? roots[i - 1] : 0));
    return share_slots(roots, slots);
}

bool table_read(struct bit_reader *reader, uint16_t slots[SYMBOLS])
{
    uint8_t roots[SYMBOLS] = {0};
    int root = 0;

    if (!bits_get(reader, 1))
        return false;
    size_t first = bits_get(reader, 8), last = bits_get(reader, 8);
    for (size_t i = first; i <= last && root >= 0; i++) {
        uint32_t code = bits_peek(reader);
        unsigned length = (unsigned)__builtin_ctz(code | 2u << LONGEST_PREFIX);
        int number = (int)((1u << length) + (code >> (length + 1)) % (1u << length));

        reader->position += 2 * length + 1;
        root += number % 2 ? -(number / 2) : number / 2;
        root = root > LARGEST_ROOT ? -1 : root;
        roots[i] = (uint8_t)root;
    }
    if (root >= 0 && share_slots(roots, slots))
        return true;
    reader->position = 8 * reader->bytes.size + 1;
    return false;
}
