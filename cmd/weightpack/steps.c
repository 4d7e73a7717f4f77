/* Weights of 8 bits, under a table for each half octave of the size that is expected of them. */
#include "base/byteorder.h"
#include "base/error.h"
#include "base/machine.h"
#include "codings.h"

enum { STEP_TABLES = 16 };

static bool suits(const struct number_type *type)
{
    return strcmp(type->name, "i8") == 0 || strcmp(type->name, "u8") == 0;
}

KERNEL_BODY void fill_tables(const struct scales *scales, size_t first, size_t count, uint8_t *tables)
{
    _Alignas(CACHE_LINE) uint16_t expected[STRIP_VALUES];

    scales_fill(scales, first, count, expected);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int16_t level = (int16_t)expected[i];

        level = level < 0 ? 0 : level;
        level = level > 2 * STEP_TABLES - 1 ? 2 * STEP_TABLES - 1 : level;
        tables[i] = (uint8_t)level / 2;
    }
}

FOR_AVX2 static void fill_tables_avx2(const struct scales *scales, size_t first, size_t count, uint8_t *tables)
{
    fill_tables(scales, first, count, tables);
}

static void choose_tables(const struct scales *scales, size_t first, size_t count, uint8_t *tables)
{
    (machine_has_avx2() ? fill_tables_avx2 : fill_tables)(scales, first, count, tables);
}

/* Unsigned weights lie around their mean, of which a few thousand tell enough. */
static uint8_t find_zero(const struct block *block)
{
    size_t sum = 0, count = 0;

    for (size_t i = 0; block->type->name[0] == 'u' && i < block->count;
         i += block->count / 8192 * 2 + 1, count++)
        sum += block->bytes[i];
    return (uint8_t)(count ? (sum + count / 2) / count : 0);
}

/* A magnitude of 1 is at level 0, or a little more. */
KERNEL_BODY void find_levels(const uint8_t *bytes, size_t count, uint8_t zero, uint16_t *levels)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int32_t step = (uint8_t)(bytes[i] - zero + 128) - 128;

        levels[i] =
            (uint16_t)((bits_of_float((float)(step < 0 ? 1 - step : 1 + step)) >> 21) - 4 * 127);
    }
}

FOR_AVX2 static void find_levels_avx2(const uint8_t *bytes, size_t count, uint8_t zero,
                                      uint16_t *levels)
{
    find_levels(bytes, count, zero, levels);
}

static bool encode(struct workspace *space, const struct block *block, struct buffer *out)
{
    uint16_t *keys = workspace_keys(space, block->count);
    uint8_t tables[STRIP_VALUES];

    if (keys && machine_has_avx2())
        find_levels_avx2(block->bytes, block->count, find_zero(block), keys);
    else if (keys)
        find_levels(block->bytes, block->count, find_zero(block), keys);
    if (!keys || !scales_write(&space->scales, keys, block->count, block->row, out))
        return false;
    for (size_t first = 0; first < block->count; first += STRIP_VALUES) {
        size_t count = MIN(STRIP_VALUES, block->count - first);
        const uint8_t *bytes = block->bytes + first;

        choose_tables(&space->scales, first, count, tables);
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            keys[first + i] = (uint16_t)(tables[i] << 8 | bytes[i]);
    }
    return rans_encode(out, keys, block->count, STEP_TABLES);
}

static bool decode(struct workspace *space, struct span coded, const struct block *block)
{
    uint8_t tables[STRIP_VALUES];

    if (!scales_read(&space->scales, &space->decoder, &coded, block->count) ||
        !rans_open(&space->decoder, &coded, block->count, STEP_TABLES))
        return false;
    for (size_t first = 0; first < block->count; first += STRIP_VALUES) {
        size_t count = MIN(STRIP_VALUES, block->count - first);

        choose_tables(&space->scales, first, count, tables);
        rans_decode(&space->decoder, tables, block->bytes + first, count);
    }
    return rans_close(&space->decoder) && !coded.size;
}

const struct coding coding_steps = {suits, encode, decode};
