/* Values as symbols, and neighbouring symbols as keys.
 *
 * A symbol has 16 bits, and is 0 only for a value whose bytes are zeros. A key has 64: it is four
 * floats or eight integers, which is enough to tell a tensor of millions from the others. */
#ifndef PARTFIND_KEYS_H
#define PARTFIND_KEYS_H

#include "base/hash.h"
#include "cli/input.h"
#include "stats/floats.h"

enum { FLOAT_KEY = 4, INTEGER_KEY = 8, LONGEST_KEY = INTEGER_KEY }; /* values */

struct value_type {
    const char *name;
    size_t width;                    /* in bytes */
    size_t key_length;               /* in values */
    const struct float_type *floats; /* NULL for integers */
};

enum { TYPE_F32, TYPE_F16, TYPE_BF16, TYPE_I8, TYPE_U8, TYPES };
extern const struct value_type value_types[TYPES];

const struct value_type *value_type_named(const char *name);

/* Whether a compiler may store values of one type in another, apart from a constant. */
static inline bool type_may_become(const struct value_type *from, const struct value_type *to)
{
    return from == to || (from->floats && to->floats);
}

void symbols_of(size_t width, const uint8_t *values, size_t count, uint16_t *symbols);
size_t symbols_count_zeros(const uint16_t *symbols, size_t count);

/* The sum of the symbols' hashes. Neither their order nor any zeros make a difference. */
static inline uint64_t symbols_checksum(const uint16_t *symbols, size_t count)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t product = symbols[i] * HASH_GOLDEN;

        sum += (product ^ product >> 32) * product;
    }
    return sum;
}

/* Reads up to SYMBOLS_STEP values, from `offset` bytes into the stretch. */
enum { SYMBOLS_STEP = 8192 };
bool symbols_read(const struct stored *stored, uint64_t offset, size_t count, size_t width,
                  uint16_t *symbols);

/* The key of the symbols at these distances. The second four integers lie between the first. */
static inline uint64_t key_gather(const uint16_t *symbols, const size_t *at, size_t length)
{
    uint64_t key = symbols[at[0]] | (uint64_t)symbols[at[1]] << 16 |
                   (uint64_t)symbols[at[2]] << 32 | (uint64_t)symbols[at[3]] << 48;

    if (length == INTEGER_KEY)
        key |= (uint64_t)symbols[at[4]] << 8 | (uint64_t)symbols[at[5]] << 24 |
               (uint64_t)symbols[at[6]] << 40 | (uint64_t)symbols[at[7]] << 56;
    return key;
}

/* The same for adjacent symbols. */
static inline uint64_t key_at(const uint16_t *symbols, size_t length)
{
    uint64_t halves[2] = {0};

    if (LITTLE_ENDIAN_64(1) != 1)
        return key_gather(symbols, (const size_t[]){0, 1, 2, 3, 4, 5, 6, 7}, length);
    memcpy(&halves[0], symbols, sizeof *halves);
    if (length == INTEGER_KEY)
        memcpy(&halves[1], symbols + 4, sizeof *halves);
    return halves[0] | halves[1] << 8;
}

/* Subtracts from each of eight integers, modulo 256. The top bits are set aside, so that no byte
 * borrows from the next. */
static inline uint64_t key_minus(uint64_t key, uint8_t constant)
{
    const uint64_t ones = UINT64_MAX / 255, tops = ones << 7, each = constant * ones;

    return ((key | tops) - (each & ~tops)) ^ ((key ^ ~each) & tops);
}

/* What the index holds: integers are relative to the first, so a constant makes no difference. */
static inline uint64_t key_relative(uint64_t key, size_t length)
{
    return length == INTEGER_KEY ? key_minus(key, (uint8_t)key) : key;
}

/* Only one key in eight is put into the index or looked up there, and never that of zeros. */
static inline bool key_is_sampled(uint64_t relative)
{
    return relative * HASH_GOLDEN >> 61 == 7;
}

#endif
