#include "tables.h"

#include <math.h>

enum { LARGEST_ROOT = 255, LONGEST_PREFIX = 8 };

/* What rounding leaves over or short goes to the commonest symbols, one slot at a time. */
static bool share_slots(const uint8_t roots[SYMBOLS], uint16_t slots[SYMBOLS])
{
    uint64_t total = 0;
    unsigned sum = 0;

    for (size_t i = 0; i < SYMBOLS; i++)
        total += (uint64_t)roots[i] * roots[i];
    for (size_t i = 0; total && i < SYMBOLS; i++)
        sum += slots[i] = (uint16_t)MAX(((uint64_t)roots[i] * roots[i] * SLOTS + total / 2) / total,
                                        roots[i] > 0);
    while (total && sum != SLOTS) {
        uint16_t most = 0, *first = slots;

#pragma omp simd reduction(max : most)
        for (size_t i = 0; i < SYMBOLS; i++)
            most = MAX(most, slots[i]);
        while (*first != most)
            first++;
        *first = (uint16_t)(sum < SLOTS ? most + 1 : most - 1);
        sum = sum < SLOTS ? sum + 1 : sum - 1;
    }
    return total;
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
        unsigned length = 0;

        while (length <= LONGEST_PREFIX && !bits_get(reader, 1))
            length++;
        int number = (int)((1u << length) + bits_get(reader, length));
        root += number % 2 ? -(number / 2) : number / 2;
        root = root > LARGEST_ROOT ? -1 : root;
        roots[i] = (uint8_t)root;
    }
    if (root >= 0 && share_slots(roots, slots))
        return true;
    reader->position = 8 * reader->bytes.size + 1;
    return false;
}
