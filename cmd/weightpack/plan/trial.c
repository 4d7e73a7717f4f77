#include "trial.h"

#include "base/hash.h"
#include "wpk/codings/codings.h"

enum { MOST_RUNS = 32, VALUES_PER_RUN = 2048, RUNS_BEFORE_GIVING_UP = 8 };

/* Beyond its mantissa, a float takes 3.5 bits for its sign and its exponent. A change takes its
 * length in bits, and 2 more for that length and its direction. */
enum { HALF_BITS_OF_SIGN_AND_EXPONENT = 7, BITS_OF_LENGTH_AND_DIRECTION = 2 };

/* Multiples of the golden ratio, modulo 1. */
uint64_t run_start(uint64_t count, size_t run_length, size_t run)
{
    uint64_t fraction = (run + 1) * HASH_GOLDEN >> 48, room = count - run_length + 1;

    return (room >> 16) * fraction + ((room & UINT16_MAX) * fraction >> 16);
}

static uint64_t value_at(const struct number_type *type, const uint8_t *values, size_t place)
{
    return type->size == 4   ? load_le32(values + 4 * place)
           : type->size == 2 ? load_le16(values + 2 * place)
                             : load_le(values + type->size * place, type->size);
}

/* The low bits of the mantissa that are zero in all the values. */
static unsigned unused_bits(const struct number_type *type, const uint8_t *values, size_t count)
{
    uint64_t used = UINT64_C(1) << type->mantissa_bits;

    for (size_t i = 0; i < count; i++)
        used |= value_at(type, values, i);
    return (unsigned)__builtin_ctzll(used);
}

static uint64_t plain_bits(const struct number_type *type, const uint8_t *values, size_t count)
{
    uint64_t nonzero = 0;

    for (size_t i = 0; i < count; i++)
        nonzero += value_at(type, values, i) != 0;
    if (!is_float_type(type))
        return nonzero * 8 * type->size;
    return nonzero * (type->mantissa_bits - unused_bits(type, values, count)) +
           nonzero * HALF_BITS_OF_SIGN_AND_EXPONENT / 2;
}

bool sample_take(struct sample *sample, struct source *source, const struct region *region)
{
    size_t unit = region_unit(region);

    sample->count = region_count(region);
    sample->is_typed = region->type != UNTYPED;
    sample->type = sample->is_typed ? region->type : 0;
    sample->runs = (size_t)MIN((sample->count - 1) / VALUES_PER_RUN + 1, MOST_RUNS);
    sample->run_length = (size_t)MIN(sample->count, SAMPLE_VALUES) / sample->runs;
    sample->plain_bits = 0;
    for (size_t run = 0; run < sample->runs; run++) {
        uint8_t *values = sample->values + run * sample->run_length * unit;

        if (!source_read_all(
                source, region->offset + run_start(sample->count, sample->run_length, run) * unit,
                values, sample->run_length * unit))
            return false;
        sample->plain_bits += plain_bits(&number_types[sample->type], values, sample->run_length);
    }
    return true;
}

/* With the floats numbered in order, as the delta coding has them. */
static uint64_t distance(uint64_t a, uint64_t b, uint64_t sign)
{
    return (a ^ b) & sign ? (a & ~sign) + (b & ~sign) + 1 : a > b ? a - b : b - a;
}

static void compare(struct trial *trial, const struct number_type *type, const uint8_t *values,
                    const uint8_t *olds, size_t count)
{
    unsigned unused = MIN(unused_bits(type, values, count), unused_bits(type, olds, count));
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): no type has size 0 */
    uint64_t sign = UINT64_C(1) << (8 * type->size - 1);

    for (size_t i = 0; i < count; i++) {
        uint64_t value = value_at(type, values, i), old = value_at(type, olds, i);

        if (value == old)
            continue;
        trial->changed++;
        trial->bits +=
            !is_float_type(type)
                ? 8 * type->size
                : 64u - (unsigned)__builtin_clzll(distance(value, old, sign) >> unused | 1) +
                      BITS_OF_LENGTH_AND_DIRECTION;
    }
}

bool trial_run(struct trial *trial, const struct sample *sample, struct referents referents,
               struct reference relative, uint64_t shared, uint64_t limit)
{
    const struct number_type *type = &number_types[sample->type];
    uint8_t olds[sizeof sample->values];
    uint64_t plain = 0;

    *trial = (struct trial){0};
    for (size_t run = 0; run < sample->runs && trial->bits <= limit; run++) {
        const uint8_t *values = sample->values + run * sample->run_length * type->size;
        uint64_t start = run_start(sample->count, sample->run_length, run);
        size_t common = (size_t)MIN(sample->run_length, shared - MIN(shared, start));

        if (common && !reference_read(referents, reference_after(relative, start), sample->type,
                                      common, olds))
            return false;
        compare(trial, type, values, olds, common);
        trial->bits += plain_bits(type, values + common * type->size, sample->run_length - common);
        if (run < RUNS_BEFORE_GIVING_UP)
            plain += plain_bits(type, values, sample->run_length);
        if (run + 1 == RUNS_BEFORE_GIVING_UP && trial->bits > plain)
            trial->bits = limit + 1;
    }
    return true;
}
